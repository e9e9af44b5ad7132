#!/usr/bin/env bash
# On GPU 0: calibrates, and then measures how good the simulator, tuning and the findings are.
# Usage: against_predictions.sh FOLDER_OF_OUR_PROGRAMS FOLDER_FOR_RESULTS
set -euo pipefail
PATH=$1:$PATH out=$2 here=$(dirname "$0") TIMEFORMAT='  took %1R s'
export XDG_CACHE_HOME=$out/cache
mkdir -p "$out/planted"

echo Calibration
time copyscope calibrate -o "$out/profile.json" 2>/dev/null

echo The simulator
for name in pipelines shapes; do
  copyscope run "$here/accuracy/$name.yaml" --device 0 -o "$out/$name.copyscope" >/dev/null 2>&1
done
prediction-bench accuracy "$out/accuracy.svg" "$out"/{pipelines,shapes}.copyscope

echo "Tuning, and then the full sweep with the tuned point's time in it"
time copyscope tune "$here/tuning.yaml" --device 0 2>/dev/null | tail -1 | tee "$out/tuned"
time copyscope run "$here/tuning.yaml" --device 0 >"$out/sweep" 2>/dev/null
tuned=$(sed 's/.* is \(.*\), at .*/\1/' "$out/tuned")
best=$(sed -n 's/: The fastest.*//p' "$out/sweep")
grep -E -e ' fastest$' -e "$tuned " "$out/sweep"
echo "The link drifts, so the tuned point and the sweep's best again, in turns"
for _ in 1 2 3 4 5; do
  for point in "$tuned" "$best"; do
    mapfile -t settings < <(tr , '\n' <<<"$point" | sed 's/^ *\([a-z]*\) /--set=\1=/')
    copyscope run "$here/tuning.yaml" "${settings[@]}" --device 0 --json 2>/dev/null | sed -n 's/.*"median": \([0-9]*\).*/\1/p'
  done | paste -s
done
echo The planted programs, with their own untraced times in nanoseconds
pairs=()
while read -r name finding; do
  # These findings need evidence that costs more to record.
  case $finding in
    repeated-transfer) more=(--hash) ;;
    strided-copy) more=(--arguments) ;;
    *) more=() ;;
  esac
  for form in slow $([[ $finding == healthy ]] || echo fixed); do
    echo "  $name $form $(planted "$name" "$form")"
    copyscope record "${more[@]}" -o "$out/planted/$name-$form.copyscope" -- planted "$name" "$form" >/dev/null 2>&1
    [[ $finding == healthy ]] || pairs+=("$out/planted/$name-$form.copyscope")
  done
done < <(planted)
prediction-bench twins "${pairs[@]}"
