# shellcheck shell=bash
# Set-up shared by ./run, ./check and .ci/run. Everything here prints to stderr only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
preset=${COPYSCOPE_PRESET:-release}
build_dir=$root/build/$preset

# install_missing PACKAGE...: says which of these Debian packages are missing, then installs them.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    [[ -d $build_dir ]] || echo "This is not Debian, so nothing is installed for you. The build needs: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing the missing Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}"
      return 1
    fi
    echo "That needs root, so sudo may ask for your password."
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; going on with the rest."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null
} >&2

# build TARGET: installs, configures and builds whatever is out of date. Silent when nothing is.
build() {
  local packages
  mapfile -t packages <"$root/resources/setup/packages.txt"
  install_missing "${packages[@]}"
  mkdir -p "$build_dir"
  (
    flock 9 # Two commands started together must not build into one folder at once.
    cd "$root" || exit
    # A toolkit that was installed since the last build must be noticed.
    local settings log
    settings="${COPYSCOPE_WERROR:-} ${CUDAToolkit_ROOT:-} $(command -v nvcc || true) $(echo /usr/local/cuda*/bin/nvcc)"
    if [[ ! -f $build_dir/build.ninja || $(cat "$build_dir/settings" 2>/dev/null) != "$settings" ]]; then
      echo "Configuring in build/$preset. A first build takes a few minutes."
      log=$(cmake --preset "$preset" --fresh 2>&1) || { echo "$log"; exit 1; }
      echo "$settings" >"$build_dir/settings"
    fi
    ninja -C "$build_dir" "$1" | sed -u -E '/^ninja: (no work|Entering)|Re-checking globbed/d'
  ) 9>"$build_dir/lock"
  if [[ $(<"$build_dir/has-cuda") != ON ]]; then
    echo "Built without the GPU parts: experiments are simulated. To measure on a GPU, install the CUDA" \
      "Toolkit 12.4 or later with CUPTI (https://developer.nvidia.com/cuda-downloads) and put its nvcc on the PATH."
  fi
} >&2
