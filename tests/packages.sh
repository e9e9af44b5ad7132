#!/usr/bin/env bash
# Does the main job outside the checkout: from an installed tree that was moved, the .deb and the portable
# archive. As root the archive runs in a root folder that has nothing else but glibc.
# Usage: packages.sh BUILD_FOLDER
set -euo pipefail
build=$(cd "$1" && pwd) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM LD_LIBRARY_PATH
export XDG_CACHE_HOME=$scratch/cache

# main_job NAME COMMAND...
main_job() {
  echo "The main job from $1"
  shift
  rm -f mine.*
  "$@" run overlap --device sim --set chunk=4MiB -o mine.copyscope >/dev/null 2>log || { cat log; exit 1; }
  "$@" report mine.copyscope --json | grep -c '"no-overlap"' >/dev/null
  for ending in png svg pdf cu; do "$@" export mine.copyscope -o "mine.$ending"; done
  grep -q 'font-family="Inter' mine.svg
  grep -qa 'FontName .*Inter-Regular' mine.pdf
}

mkdir "$scratch/root"
cd "$scratch/root"
cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved ü"
main_job "an installed tree that was moved" "$scratch/moved ü/bin/copyscope"
share="$scratch/moved ü/share"
desktop-file-validate "$share/applications/copyscope.desktop"
grep -q 'via' "$share/man/man1/copyscope.1"
ls "$share"/{icons/hicolor/scalable/apps/copyscope.svg,mime/packages/copyscope.xml} >/dev/null
(
  # shellcheck source=/dev/null
  source "$share/bash-completion/completions/copyscope"
  COMP_WORDS=(copyscope run overl) COMP_CWORD=2
  _copyscope || true
  [[ ${COMPREPLY[*]} == overlap ]]
)

cpack --config "$build/CPackConfig.cmake" -B "$scratch/packages" >log || { cat log; exit 1; }
dpkg-deb --field "$scratch"/packages/*.deb Depends | grep -q libqcustomplot
dpkg-deb --extract "$scratch"/packages/*.deb "$scratch/deb"
main_job "the .deb" "$scratch/deb/usr/bin/copyscope"

mkdir app
tar -xf "$scratch"/packages/*.tar.gz -C app --strip-components=1
main_job "the portable archive" app/bin/copyscope
if ldd app/lib/copyscope/copyscope-gui | grep -E 'libcu(da|pti)'; then exit 1; fi
if [[ $(<"$build/has-cuda") == ON ]]; then
  echo "A recorded program gets no library path"
  diff <(env | grep -E '^(LD_|QT_|PATH=)') <(app/bin/copyscope record -- env 2>/dev/null | grep -E '^(LD_|QT_|PATH=)')
  if ldd app/lib/copyscope/libcopyscope-inject.so | grep "$scratch"; then exit 1; fi
  echo "A boosted program gets the library"
  "$scratch/moved ü/bin/copyscope" boost -- grep -q libcopyscope-boost /proc/self/maps
  app/bin/copyscope boost -- grep -q libcopyscope-boost /proc/self/maps
  ls app/lib/copyscope/cupti/libcupti.so.* >/dev/null
fi
if unshare --mount true 2>/dev/null; then
  mkdir proc tmp
  # shellcheck disable=SC2046
  cp --parents --dereference $(dpkg-query --listfiles libc6 | grep -E '^/(usr/)?lib(64|/[^/]+-gnu)/[^/]+\.so') .
  # shellcheck disable=SC2016
  main_job "the archive with no Qt, fonts or compiler" \
    unshare --mount sh -c 'mount --rbind /proc proc && exec chroot . "$@"' sh /app/bin/copyscope
else
  echo "Skipped: the archive in a bare root folder, which needs root"
fi
