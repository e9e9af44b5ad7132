#!/usr/bin/env bash
# Runs programs on a GPU with and without `copyscope boost`, in turns, on 2, 4 and 16 cores, and prints the median
# times. Each COMMAND is a line for the shell; by default they are the planted programs. One that prints a single
# whole number has timed its own work, in nanoseconds. So has one that prints a line "elapsed_ms N", and its lines that
# start with "checksum" are compared. Any other is timed whole, and its output is compared.
# Usage: [TURNS=5] [CORES='2 4 16'] with_boost.sh FOLDER_OF_OUR_PROGRAMS [COMMAND...]
set -euo pipefail
programs=$1 turns=${TURNS:-5}
shift
commands=("$@")
if ((${#commands[@]} == 0)); then
  while read -r name _; do commands+=("$(printf %q "$programs/planted") $name"); done < <("$programs/planted")
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

allowed=()
for range in $(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status | tr , ' '); do
  mapfile -t -O "${#allowed[@]}" allowed < <(seq "${range%-*}" "${range#*-}")
done

# once SIDE COMMAND...: adds a line to the files SIDE.times and SIDE.results.
once() {
  local side=$work/$1 start end code=0
  shift
  start=$(date +%s%N)
  taskset -c "$cpus" "$@" </dev/null >"$side.out" 2>"$side.err" || code=$?
  end=$(date +%s%N)
  if ((code != 0)); then
    echo "Exit code $code from: $*" >&2
    tail -n 5 "$side.err" >&2
    return 1
  elif [[ $(<"$side.out") =~ ^[0-9]+$ ]]; then
    cat "$side.out" >>"$side.times"
    echo none >>"$side.results"
  elif grep -q '^elapsed_ms ' "$side.out"; then
    awk '/^elapsed_ms / { printf "%.0f\n", 1e6 * $2 }' "$side.out" >>"$side.times"
    (grep '^checksum' "$side.out" || echo none) >>"$side.results"
  else
    echo $((end - start)) >>"$side.times"
    cksum <"$side.out" >>"$side.results"
  fi
}

# Prints the median of a file's numbers, and their range as a share of that.
median_and_range() {
  sort -n "$1" | awk '{ t[NR] = $1 } END { m = t[int((NR + 1) / 2)]; printf "%.0f %f\n", m, (t[NR] - t[1]) / m }'
}

compared_results() {
  if [[ $(sort -u "$work"/*.results) == none ]]; then
    echo unchecked
  elif (($(sort -u "$work/plain.results" | wc -l) > 1)); then
    echo unstable
  elif (($(sort -u "$work"/*.results | wc -l) > 1)); then
    echo different
  else
    echo same
  fi
}

status=0
for cores in ${CORES:-2 4 16}; do
  if ((cores > ${#allowed[@]})); then
    echo "Skipped $cores cores: there are ${#allowed[@]}."
    continue
  fi
  cpus=$(IFS=,; echo "${allowed[*]:0:cores}")
  echo "On $cores cores: plain (range), boosted (range), speed-up, output"
  : >"$work/speed-ups"
  for command in "${commands[@]}"; do
    rm -f "$work"/*.times "$work"/*.results
    for ((turn = 0; turn < turns; turn++)); do
      if ! once plain sh -c "$command" || ! once boosted "$programs/copyscope" boost -- sh -c "$command"; then
        status=1
        continue 2
      fi
    done
    results=$(compared_results)
    [[ $results != different ]] || status=1
    echo "$(median_and_range "$work/plain.times") $(median_and_range "$work/boosted.times")" |
      awk -v results="$results" -v list="$work/speed-ups" '{
        printf "%10.2f ms (%3.0f%%) %10.2f ms (%3.0f%%) %6.2f  %-9s  ", $1 / 1e6, 100 * $2, $3 / 1e6, 100 * $4, $1 / $3, results
        print $1 / $3 >>list }'
    echo "${command#"$programs/"}"
  done
  awk '{ logs += log($1); if (NR == 1 || $1 < worst) worst = $1 }
       END { if (NR) printf "Geometric mean %.2f, worst %.2f\n", exp(logs / NR), worst }' "$work/speed-ups"
done
exit $status
