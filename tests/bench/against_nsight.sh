#!/usr/bin/env bash
# What recording costs a program, beside Nsight Systems, on GPU 0. They take turns, and each figure is the median of
# its rounds.
# Usage: [WAYS='copyscope stacks hash'] against_nsight.sh FOLDER_OF_OUR_PROGRAMS PATH_OF_NSYS [ROUNDS]
set -euo pipefail
bin=$1 nsys=$2 rounds=${3:-5}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

read -ra ways <<<"untraced nsight ${WAYS:-copyscope arguments stacks hash}"

# timed WAY SCENE PASSES: the median pass in nanoseconds, and the peak of memory in KiB.
timed() {
  local tracer=("$bin/copyscope" record -o "$work/s.copyscope")
  case $1 in
    untraced) tracer=() ;;
    nsight) tracer=("$nsys" profile "--trace=cuda,nvtx" --sample=none --cpuctxsw=none --force-overwrite=true -o "$work/report") ;;
    copyscope) tracer+=(--) ;;
    *) tracer+=("--$1" --) ;;
  esac
  # Without its importer nsys fails after the program has run.
  { "${tracer[@]}" "$bin/known-work" "$2" "$3" 2>/dev/null || true; } | sed -n 's/.*timed //p'
}

median() { sort -g "$work/$1" | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

for scene in small large graphs; do
  for ((round = 0; round < rounds; ++round)); do
    for way in "${ways[@]}"; do timed "$way" $scene 9 >>"$work/$scene.$way"; done
  done
  for way in "${ways[@]}"; do
    awk -v what="$scene, $way" -v own="$(median "$scene.$way")" -v plain="$(median "$scene.untraced")" -v peer="$(median "$scene.nsight")" \
      'BEGIN { printf "%-18s %8.2f ms  %5.2f of untraced  %5.2f of Nsight Systems\n", what, own / 1e6, own / plain, own / peer }'
  done
done
for passes in 10 300; do
  echo "peak KiB with $((passes * 10000)) copies: $(timed untraced small $passes | cut -d' ' -f2) untraced, $(timed copyscope small $passes | cut -d' ' -f2) recorded"
done
