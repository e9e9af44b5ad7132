#!/usr/bin/env bash
# Builds the portable archive, which runs on glibc 2.28 and later, and puts it beside the .deb in build/release.
set -euo pipefail
COPYSCOPE_PRESET=portable
# shellcheck source=resources/setup/setup.sh
source "$(dirname "$(readlink -f "$0")")/../setup/setup.sh"

build programs
cpack --config "$build_dir/CPackConfig.cmake" -G TGZ -B "$root/build/release"
