#!/usr/bin/env bash
# Records what the workers say while they run recorded.yaml on GPU 0, and the spool of a recorded program.
# Usage: record.sh FOLDER_OF_OUR_PROGRAMS OUTPUT_FOLDER
set -euo pipefail

# Copyscope starts this script as its worker, and it copies what the real one writes.
if [[ -n ${RECORD_INTO:-} ]]; then
  exec "$RECORD_WORKER" "$@" > >(tee "$RECORD_INTO/recorded${1:+-trace}.spool")
fi
# A shell in between keeps the spool that the program leaves.
# shellcheck disable=SC2016
"$1/copyscope" record --arguments -o "$2/program.copyscope" -- \
  bash -c '(exec -a known-work "$0" every-kind) && cp "$COPYSCOPE_RECORD_FOLDER"/*.spool "$1"' "$1/known-work" "$2/program.spool"
rm "$2/program.copyscope"
RECORD_WORKER=$1/copyscope-worker RECORD_INTO=$2 COPYSCOPE_WORKER=$(readlink -f "$0") \
  "$1/copyscope" run "$(dirname "$0")/recorded.yaml" --device 0
