# shellcheck shell=bash
# Set-up shared by ./run, ./check, .ci/run and the archive's script. Everything here prints to stderr only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
preset=${COPYSCOPE_PRESET:-release}
build_dir=$root/build/$preset
# shellcheck source=resources/packaging/portable.sh
source "$root/resources/packaging/portable.sh"

# install_missing PACKAGE...: says which of these Debian packages are missing, then installs them.
# On a distribution that has no apt it does nothing, and configuring names what is missing.
install_missing() {
  command -v apt-get >/dev/null || return 0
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

# packages_of PART...: prints the packages that packages.txt lists under those parts.
packages_of() {
  awk -v parts=" $* " '/^\[/ { wanted = index(parts, " " substr($0, 2, length - 2) " "); next } wanted' \
    "$root/resources/setup/packages.txt"
}

# Fails, and names them, if programs are missing without which CMake cannot say what else is.
require_tools() {
  local lacks=()
  command -v cmake >/dev/null || lacks+=("CMake 3.25 or later")
  command -v ninja >/dev/null || lacks+=(Ninja)
  command -v pkg-config >/dev/null || lacks+=(pkg-config)
  [[ $preset == portable || -n ${CXX:-} ]] || command -v c++ >/dev/null || lacks+=("g++ 12 or later")
  ((${#lacks[@]})) || return 0
  echo "Install these programs, and try again:"
  printf '  %s\n' "${lacks[@]}"
  return 1
}

# Installs the preset's packages. If it cannot, the build goes on, as the libraries may be there in another form,
# and the command line needs few of them. That is then not tried again before every command.
install_for_preset() {
  local packages
  case $preset in
    portable) mapfile -t packages < <(packages_of tools && echo fonts-inter) ;;
    no-qt) mapfile -t packages < <(packages_of tools core tests) ;;
    *) mapfile -t packages < <(packages_of tools core window tests) ;;
  esac
  [[ ! -f $build_dir/build.ninja || $(cat "$build_dir/not-installed" 2>/dev/null) != "${packages[*]}" ]] || return 0
  install_missing "${packages[@]}" && return
  echo "Going on with what is installed. To have this tried again, delete build/$preset/not-installed."
  echo "${packages[*]}" >"$build_dir/not-installed"
}

# build TARGET: installs, configures and builds whatever is out of date. Silent when nothing is.
build() {
  mkdir -p "$build_dir"
  install_for_preset
  require_tools
  (
    flock 9 # Two commands started together must not build into one folder at once.
    cd "$root" || exit
    if [[ $preset == portable ]]; then
      fetch_conda_packages "$build_dir/conda"
      fetch_qcustomplot "$build_dir/qcustomplot"
    fi
    # A toolkit that was installed since the last build must be noticed.
    local settings log
    settings="${COPYSCOPE_WERROR:-} ${CUDAToolkit_ROOT:-} $(command -v nvcc || true) $(echo /usr/local/cuda*/bin/nvcc)"
    settings+=${COPYSCOPE_QCUSTOMPLOT:-}
    if [[ ! -f $build_dir/build.ninja || $(cat "$build_dir/settings" 2>/dev/null) != "$settings" ]]; then
      echo "Configuring in build/$preset. A first build takes a few minutes."
      log=$(cmake --preset "$preset" --fresh --log-level=WARNING 2>&1) || { echo "$log"; exit 1; }
      echo "$settings" >"$build_dir/settings"
    elif [[ -s $build_dir/window-lacks || -s $build_dir/tests-lacks ]]; then
      # So must a library that was missing.
      log=$(cmake --preset "$preset" --log-level=WARNING 2>&1) || { echo "$log"; exit 1; }
    fi
    ninja -C "$build_dir" "$1" | sed -u -E '/^ninja: (no work|Entering)|Re-checking globbed/d'
  ) 9>"$build_dir/lock"
  if [[ -s $build_dir/window-lacks ]]; then
    echo "Built without the window and pictures. They need: $(<"$build_dir/window-lacks")."
  fi
  if [[ $(<"$build_dir/has-cuda") != ON ]]; then
    echo "Built without the GPU parts: experiments are simulated. To measure on a GPU, install the CUDA" \
      "Toolkit 12.4 or later with CUPTI (https://developer.nvidia.com/cuda-downloads) and put its nvcc on the PATH."
  fi
} >&2
