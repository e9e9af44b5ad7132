#!/usr/bin/env bash
# Runs experiments on GPU 0, and then the CUDA code that we write for up to MOST of each one's runs.
# Usage: against_code.sh FOLDER_OF_OUR_PROGRAMS MOST EXPERIMENT...
set -euo pipefail
copyscope=$1/copyscope most=$2
shift 2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for experiment in "$@"; do
  "$copyscope" run "$experiment" --device 0 -o "$work/s.copyscope" >/dev/null 2>&1 || echo "$experiment: a run failed"
  "$copyscope" report "$work/s.copyscope" --json | sed -n '/"time_ns"/{n;s/[^0-9]*\([0-9]*\).*/\1/p}' >"$work/times"
  count=$(wc -l <"$work/times")
  runs=$(seq 1 $(((count + most - 1) / most)) "$count")
  rm -f "$work"/*.cu
  for run in $runs; do
    "$copyscope" export "$work/s.copyscope" --run "$run" -o "$work/$run.cu"
    nvcc -O2 -arch=native -o "$work/$run" "$work/$run.cu" &
  done
  wait
  for run in $runs; do
    awk -v own="$(sed -n "${run}p" "$work/times")" -v code="$("$work/$run")" -v what="$(head -1 "$work/$run.cu" | cut -c4-)" \
      'BEGIN { printf "%5.2f of our %10.4f ms  %s\n", own ? code * 1e6 / own : 0, own / 1e6, what }'
  done
done
