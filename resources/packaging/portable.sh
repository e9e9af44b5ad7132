# shellcheck shell=bash
# Fetches what the portable archive is built with into build/portable. resources/setup/setup.sh sources this.
# shellcheck disable=SC2154

# The glibc of RHEL 8, which is also the oldest that CUDA supports.
oldest_glibc=2.28

# fetch_conda_packages FOLDER: a compiler for that glibc, and libraries that run on it.
fetch_conda_packages() {
  local platform specs
  platform=linux-$(uname -m | sed s/x86_64/64/)
  # Every toolkit since CUDA 12.4 accepts GCC 13.
  mapfile -t specs < <(printf '%s\n' "sysroot_$platform=$oldest_glibc" "gxx_impl_$platform=13"
    grep -v '^#' "$root/resources/packaging/conda-packages.txt")
  [[ $(cat "$1/specs" 2>/dev/null) != "${specs[*]}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "The portable archive is built with packages from conda-forge. Put micromamba on the PATH, and try again."
    return 1
  fi
  echo "Fetching a compiler and libraries for glibc $oldest_glibc from conda-forge."
  rm -rf "$1" "$build_dir/settings"
  local -x CONDA_OVERRIDE_GLIBC=$oldest_glibc
  local options=(--quiet --yes --prefix "$1" --override-channels --channel conda-forge)
  # Some libraries have the place of their data, such as keyboard layouts, written into them when they are installed.
  # That must be the place on the user's machine, not this folder: /usr/share, and /etc for the settings of fonts.
  micromamba create "${options[@]}" --relocate-prefix /usr "${specs[@]}"
  micromamba install "${options[@]}" --relocate-prefix / --force-reinstall --no-deps fontconfig
  # All that this file adds is a library path, which would then be in every program and library of ours.
  rm "$1"/lib/gcc/*/*/specs
  echo "${specs[*]}" >"$1/specs"
}

# fetch_qcustomplot FOLDER: its source, as conda-forge lacks it and the distribution's build needs a newer glibc.
fetch_qcustomplot() (
  if [[ -n ${COPYSCOPE_QCUSTOMPLOT:-} ]]; then
    mkdir -p "$1"
    cp --preserve=timestamps "$COPYSCOPE_QCUSTOMPLOT"/{qcustomplot.cpp,qcustomplot.h,GPL.txt} "$1"
    return
  fi
  [[ ! -d $1 ]] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "The portable archive needs the source of QCustomPlot 2.1. Set COPYSCOPE_QCUSTOMPLOT to its folder."
    return 1
  fi
  echo "Fetching the source package of QCustomPlot."
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || return
  # Few machines list source packages. So apt gets lists of its own, of the same servers, which needs no root.
  mkdir -p lists/partial
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
    grep -E " $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) (main|universe)$" | sort -u >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::Cache=$PWD"
    -o "Dir::State::Lists=$PWD/lists" -o "APT::Sandbox::User=$(id -un)")
  if ! { "${apt[@]}" update && "${apt[@]}" source qcustomplot; } >log 2>&1; then
    cat log
    echo "apt could not fetch it. Set COPYSCOPE_QCUSTOMPLOT to a folder with the source of QCustomPlot 2.1."
    return 1
  fi
  mv qcustomplot-*/ "$1"
)
