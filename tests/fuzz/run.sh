#!/usr/bin/env bash
# Fuzzes readers with libFuzzer under ASan and UBSan, as many at once as there are cores.
# Usage: run.sh [SECONDS_FOR_EACH [READER...]]
# What it finds lands in build/fuzz/found. Mend it, and move the input to tests/data/fuzz/READER.
set -euo pipefail
export COPYSCOPE_PRESET=fuzz
# shellcheck source=resources/setup/setup.sh
source "$(dirname "$0")/../../resources/setup/setup.sh"
seconds=${1:-600} readers=("${@:2}")
all=(experiment profile spool chrome xla table archive session nsight nvprof visual-profiler)
((${#readers[@]})) || readers=("${all[@]}")

install_missing clang-19 libclang-rt-19-dev
build fuzz-readers
cd "$build_dir"
mkdir -p found "${all[@]/#/corpus/}"
cp "$root"/resources/lessons/*.yaml "$root"/tests/data/*.yaml corpus/experiment
cp "$root"/resources/profiles/* corpus/profile
cp "$root"/tests/data/*.spool corpus/spool

fuzz() {
  COPYSCOPE_FUZZ=$1 bin/fuzz-readers "corpus/$1" "$2/tests/data/fuzz/$1" -fork=1 -ignore_crashes=1 \
    -max_total_time="$3" -max_len=16384 -timeout=20 -rss_limit_mb=4096 -artifact_prefix="found/$1-" >"$1.log" 2>&1
  echo "$1: $(grep '^#' "$1.log" | tail -1)"
}
export -f fuzz
printf '%s\n' "${readers[@]}" | xargs -P "$(nproc)" -I{} bash -c 'fuzz "$@"' fuzz {} "$root" "$seconds"
! find found -type f ! -name '*slow-unit*' | grep .
