#!/usr/bin/env bash
# Builds the CUDA code that we write for up to MOST runs of each lesson, and runs it on GPU 0 with and without
# `copyscope boost`. Its buffers start with a pattern, and must hold the same bytes after three passes.
# Usage: code_with_boost.sh FOLDER_OF_OUR_PROGRAMS MOST LESSON...
set -euo pipefail
copyscope=$1/copyscope most=$2
shift 2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cat >"$work/watch.h" <<'END'
#include <string_view>
std::vector<std::pair<char*, long>> watched;
void watch(char* buffer, long bytes) {
  std::vector<unsigned> pattern(bytes / 4 + 1);
  unsigned next = watched.size();
  for (unsigned& word : pattern) word = next += 2654435761U;
  CHECK(cudaMemcpy(buffer, pattern.data(), bytes, cudaMemcpyDefault));
  watched.emplace_back(buffer, bytes);
}
int print_hashes(void (*steps)(), void (*reset)()) {
  for (int pass = 0; pass < 3; ++pass) {
    if (reset != nullptr) reset();
    CHECK(cudaDeviceSynchronize());
    steps();
    CHECK(cudaDeviceSynchronize());
  }
  for (const auto& [buffer, bytes] : watched) {
    std::vector<char> copy(bytes);
    CHECK(cudaMemcpy(copy.data(), buffer, bytes, cudaMemcpyDefault));
    std::printf("%zx\n", std::hash<std::string_view>()({copy.data(), copy.size()}));
  }
  return watched.empty();
}
END

# compare PROGRAM: builds PROGRAM.cu, and prints a line about it.
compare() {
  sed -E -i -e 's|^int main\(\) \{$|#include "watch.h"\n&|' -e '/int main\(\) \{/,$ {
    s/^  std::memset\((\w+), 1, (.*)\);$/  watch(\1, \2);/
    s/^  CHECK\(cudaMalloc\(&(\w+), (.*)\)\);$/& watch(\1, \2);/
    s/^  std::printf\(.*time_passes\((.*)\) \/ .*/  return print_hashes(\1);/ }' "$1.cu"
  local plain boosted outcome=failed
  if nvcc -O2 -arch=native -o "$1" "$1.cu" && plain=$("$1") &&
    boosted=$(COPYSCOPE_BOOST_THREADS=3 "$copyscope" boost -- "$1" 2>"$1.err"); then
    outcome=same
    if [[ $boosted != "$plain" ]]; then
      outcome=different
      # One lesson has a race on purpose.
      [[ $("$1") == "$plain" ]] || outcome=unstable
    fi
  fi
  echo "$outcome  $(head -n 1 "$1.cu" | cut -c4-)"
}
export -f compare
export copyscope

for lesson in "$@"; do
  count=$("$copyscope" report "$lesson" --json | grep -c '"time_ns": {')
  for run in $(seq 1 $(((count + most - 1) / most)) "$count"); do
    "$copyscope" export "$lesson" --run "$run" -o "$work/$lesson-$run.cu" 2>/dev/null
    echo "$work/$lesson-$run"
  done
done >"$work/programs"
# shellcheck disable=SC2016
xargs --arg-file="$work/programs" --delimiter='\n' --max-args=1 --max-procs="$(nproc)" bash -c 'compare "$0"' |
  sort | tee "$work/outcomes"
! grep -qE '^(failed|different)' "$work/outcomes"
