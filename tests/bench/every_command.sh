#!/usr/bin/env bash
# Times every command that reads results, on each of the files: seconds, and peak memory in MB.
# Usage: tests/bench/every_command.sh BIN FILE...
set -euo pipefail
copyscope=$(readlink -f "$1")/copyscope
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# cell ARGUMENTS...: one command's figures, or a dash if the file has nothing for it.
cell() {
  if /usr/bin/time -f '%e %M' -o "$scratch/time" "$copyscope" "$@" >/dev/null 2>&1; then
    awk '{printf " %6.2f %5d", $1, $2 / 1024}' "$scratch/time"
  else
    printf ' %12s' -
  fi
  rm -f "$scratch"/out.*
}

endings=(copyscope csv json png svg pdf html)
printf '%-28s' file
printf ' %12s' report 'report --json' compare try "${endings[@]}"
echo
for file in "$@"; do
  printf '%-28.28s' "$(basename "$file")"
  cell report "$file"
  cell report --json "$file"
  cell compare "$file" "$file"
  cell try --device sim "$file"
  for ending in "${endings[@]}"; do cell export "$file" -o "$scratch/out.$ending"; done
  echo
done
