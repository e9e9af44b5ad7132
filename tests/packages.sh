#!/usr/bin/env bash
# Does the main job outside the checkout: from an installed tree that was moved, the .deb and the portable
# archive. As root the archive runs in a root folder that has nothing else but glibc 2.28.
# Usage: packages.sh BUILD_FOLDER
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd) build=$(cd "$1" && pwd) scratch=$(mktemp -d)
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
echo "With no Qt, ./run builds the command line, and names what pictures need"
without_qt=(env COPYSCOPE_PRESET=no-qt "$source/run")
"${without_qt[@]}" report overlap >/dev/null 2>log || { cat log; exit 1; }
grep -q 'Built without the window and pictures. They need: Qt 6' log
if "${without_qt[@]}" export overlap -o none.png 2>log; then exit 1; fi
grep -q 'copyscope-gui, which is missing' log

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

# This also builds build/portable, of which the archive is made.
cpack --config "$build/CPackConfig.cmake" -B "$scratch/packages" >log 2>&1 || { cat log; exit 1; }
dpkg-deb --field "$scratch"/packages/*.deb Depends | grep -q libqcustomplot
dpkg-deb --extract "$scratch"/packages/*.deb "$scratch/deb"
main_job "the .deb" "$scratch/deb/usr/bin/copyscope"

mkdir app
tar -xf "$scratch"/packages/*.tar.gz -C app --strip-components=1
main_job "the portable archive" app/bin/copyscope
private=app/lib/copyscope
echo "The window, which has QCustomPlot, is the only part with Qt, and has nothing of NVIDIA's"
[[ $(find $private -maxdepth 1 -type f -exec grep -l libQt6Widgets {} +) == "$private/copyscope-gui" ]]
if grep -E 'libcu(da|pti)\.so' $private/copyscope-gui; then exit 1; fi
echo "No file of the archive looks for anything in the build folder"
if grep -rlF "$source/build" app; then exit 1; fi

echo "No file of the archive needs a newer glibc than 2.28"
find app -type f -exec file --mime-type {} + | sed -En 's/: +application\/x-(.*executable|sharedlib)$//p' >binaries
grep -qx $private/copyscope binaries
while read -r binary; do
  # A version with no number, such as GLIBC_ABI_DT_RELR, is sorted last. All those are newer.
  newest=$(readelf --wide --version-info "$binary" | sed -En '1i GLIBC_2.28
    s/.*Name: (GLIBC_\S+).*/\1/p' | sort --version-sort | tail -n 1)
  [[ $newest == GLIBC_2.28 ]] || { echo "$binary needs $newest."; exit 1; }
done <binaries

has_cuda=$(<"$build/has-cuda")
if [[ $has_cuda == ON ]]; then
  echo "A recorded program gets no library path, and no library of the archive but ours and CUPTI"
  diff <(env | grep -E '^(LD_|QT_|PATH=)') <(app/bin/copyscope record -- env 2>/dev/null | grep -E '^(LD_|QT_|PATH=)')
  if ldd $private/lib*.so | grep -E "=> ($scratch|not found)|libstdc\+\+"; then exit 1; fi
  echo "A boosted program gets the library"
  "$scratch/moved ü/bin/copyscope" boost -- grep -q libcopyscope-boost /proc/self/maps
  app/bin/copyscope boost -- grep -q libcopyscope-boost /proc/self/maps
fi

if ! unshare --mount true 2>/dev/null; then
  echo "Skipped: the archive in a bare root folder, which needs root"
  exit
fi
echo "The unpacked archive copies itself to a machine that lacks it"
# The other machine has a home of its own, and cannot see this copy.
mkdir ../far
printf '#!/bin/sh\nmount -t tmpfs none "%s" && HOME="%s" PATH=/usr/bin:/bin exec "$@"\n' "$PWD/app" "$scratch/far" >../launcher
app/bin/copyscope doctor --install --via "unshare --mount sh ../launcher" >log 2>&1 || true
grep -q '^Connected to' log || { cat log; exit 1; }
main_job "that copy" ../far/copyscope/bin/copyscope

conda=$source/build/portable/conda
mkdir lib64 proc tmp
cp --no-dereference "$conda"/*/sysroot/lib64/*.so* lib64
ln -s lib64 lib
# shellcheck disable=SC2016
in_root=(unshare --mount sh -c 'mount --rbind /proc proc && exec chroot . "$@"' sh)
"${in_root[@]}" /lib64/libc.so.6 | grep -c 'version 2\.28\.' >/dev/null
export LD_BIND_NOW=1 # A missing function is then found even if it is not called.
main_job "the archive with glibc 2.28, and no Qt, fonts or compiler" "${in_root[@]}" /app/bin/copyscope

echo "The window opens there"
code=0
QT_QPA_PLATFORM=offscreen timeout 3 "${in_root[@]}" /app/bin/copyscope open mine.copyscope 2>log || code=$?
((code == 124)) || { cat log; exit 1; }

[[ $has_cuda == ON ]] || exit 0
echo "The worker starts there, and a program is recorded"
"${in_root[@]}" /app/bin/copyscope doctor >log || grep -q 'GPU 0 cannot be used: .*driver' log || { cat log; exit 1; }
# With no GPU, the program works on the stand-in for CUPTI. Both are built for that glibc, as a user's would be.
cupti=$(cd $private/cupti && echo libcupti.so.*) cupti=${cupti%% *}
headers=$(grep -oP -- '-isystem \K[^ "]+' "$source/build/portable/build.ninja" | sort -u | sed 's/^/-isystem/')
compile() {
  # shellcheck disable=SC2086
  "$conda/bin/$(uname -m)-conda-linux-gnu-g++" -std=c++20 -I"$source" $headers -pthread \
    -static-libstdc++ -static-libgcc "$@"
}
compile -shared -fPIC "$source/tests/stand_ins/cupti.cpp" -Wl,-soname,"$cupti" -o "tmp/$cupti"
compile "$source/tests/stand_ins/program.cpp" "tmp/$cupti" -Wl,-rpath,/tmp -ldl -o program
"${in_root[@]}" /app/bin/copyscope record --in /tmp -o recorded.copyscope -- /program ranges 2>log || { cat log; exit 1; }
"${in_root[@]}" /app/bin/copyscope report recorded.copyscope --range step --json | grep -c '"copies": *2,' >/dev/null
# CUPTI also needs libgcc_s, which is installed wherever glibc is.
cp $private/lib/libgcc_s.so.1 lib64
for library in "$private"/lib*.so "$private/cupti/$cupti"; do
  echo "$library finds all its functions in that glibc"
  LD_WARN=1 LD_TRACE_LOADED_OBJECTS=1 lib64/ld-2.28.so --inhibit-cache --library-path lib64 "$library" >log 2>&1
  if grep -E 'not found|undefined symbol' log; then exit 1; fi
done
