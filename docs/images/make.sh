#!/usr/bin/env bash
# Takes the manual's screenshots again. Needs no GPU and no display.
set -euo pipefail
# shellcheck source=resources/setup/setup.sh
source "$(dirname "$0")/../../resources/setup/setup.sh"

build screenshots
"$build_dir/bin/screenshots" "$root"
