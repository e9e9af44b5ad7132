#!/usr/bin/env bash
# Records every lesson on GPU 0, and says how long each took.
# Usage: record.sh FOLDER_OF_OUR_PROGRAMS OUTPUT_FOLDER
set -euo pipefail
for lesson in "$(dirname "$0")"/*.yaml; do
  name=$(basename "$lesson" .yaml)
  start=$SECONDS
  "$1/copyscope" run "$lesson" --device 0 -o "$2/$name.copyscope" >/dev/null 2>&1 || echo "$name FAILED"
  echo "$name: $((SECONDS - start)) s"
done
