#!/usr/bin/env bash
# Runs the GPU tests with every worker under compute-sanitizer's memcheck.
# Usage: sanitize.sh FOLDER_OF_OUR_PROGRAMS [GTEST_FILTER]
# The sanitizer holds CUPTI, so the tests' checks of timelines fail, and are not counted. Wrong data is.
set -euo pipefail
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
# With no exec, the sanitizer outlives the worker's end and writes its summary.
printf '#!/bin/sh\ncompute-sanitizer --log-file "%s/%%p.log" "%s/copyscope-worker" "$@"\n' "$logs" "$1" >"$logs/worker"
chmod +x "$logs/worker"
# The sanitizer's pace would hide the planted race, and a worker that is killed leaves no summary.
filter=${2:-'Gpu.*:GpuWays.*:OnAGpu.TheTrial*:-Gpu.ARace*:Gpu.AWorker*'}
COPYSCOPE_WORKER=$logs/worker "$1/gpu-tests" --gtest_filter="$filter" >"$logs/tests" 2>&1 || true
sleep 2
grep -E '^\[ +(OK|FAILED|SKIPPED) +\].*ms\)' "$logs/tests"
cat "$logs"/*.log | sort | uniq -c | sort -rn | sed -n 1,20p
fail() {
  echo "FAILED: $1" >&2
  exit 1
}
grep -q '^\[=*\] .* ran\.' "$logs/tests" || fail "the tests did not run to their end."
grep -q 'ERROR SUMMARY: 0' "$logs"/*.log || fail "no worker ran to its end."
if grep -E 'ERROR SUMMARY: [1-9]' "$logs"/*.log; then fail "the sanitizer found errors."; fi
if grep -A2 'run.verified' "$logs/tests"; then fail "some data was wrong."; fi
echo "Passed: no memory error, and no wrong data."
