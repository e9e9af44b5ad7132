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
COPYSCOPE_WORKER=$logs/worker "$1/gpu-tests" --gtest_filter="${2:-Gpu.APipe*:Gpu.Odd*:GpuWays.*:OnAGpu.TheTrial*}" \
  >"$logs/tests" 2>&1 || true
sleep 2
grep -E '^\[ +(OK|FAILED|SKIPPED) +\].*ms\)' "$logs/tests"
cat "$logs"/*.log | sort | uniq -c | sort -rn | sed -n 1,20p
grep -q 'ERROR SUMMARY: 0' "$logs"/*.log
! grep -E 'ERROR SUMMARY: [1-9]' "$logs"/*.log && ! grep -A2 'run.verified' "$logs/tests"
