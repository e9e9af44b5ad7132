#!/usr/bin/env bash
# Runs the commands of the README, the installing page and the tutorial as they are written, in a fresh clone in
# which nothing else has been built. In a console block, the lines that are shown as output must appear too.
# As in a reader's shell, the clone is the current folder; the home folder is a new one.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "file://$source" "$scratch/clone"
cd "$scratch/clone"

# The caches of the compiler and of conda's packages, and where packages come from, stay the real home's.
if command -v ccache >/dev/null; then CCACHE_DIR=$(ccache --get-config cache_dir); else CCACHE_DIR=$HOME/.cache/ccache; fi
CONDA_PKGS_DIRS=$(micromamba info | sed -n 's/^ *package cache : //p')
mkdir "$scratch/home"
for settings in .condarc .mambarc; do [[ ! -f $HOME/$settings ]] || cp "$HOME/$settings" "$scratch/home"; done
export CCACHE_DIR CONDA_PKGS_DIRS HOME=$scratch/home QT_QPA_PLATFORM=offscreen MAMBA_ALWAYS_YES=true
unset XDG_CACHE_HOME XDG_CONFIG_HOME XDG_STATE_HOME LD_LIBRARY_PATH
log=$scratch/log

fail() {
  tail -n 40 "$log"
  echo "$1" >&2
  exit 1
}

# The files that the pages leave to the reader. With no GPU, this program leaves what a real one left on one.
cat >my_program <<'END'
#!/bin/sh
test -f "$CUDA_INJECTION64_PATH" && cp tests/data/program.spool "$COPYSCOPE_RECORD_FOLDER"
END
chmod +x my_program
gzip -c tests/data/fuzz/chrome/seed >trace.json.gz

# A command that opens the window has worked if the window is still there after a few seconds.
run_window() {
  bash -c "exec $1" >"$log" 2>&1 &
  until [[ $(readlink "/proc/$!/exe") == */copyscope-gui ]]; do
    kill -0 $! 2>/dev/null || fail "It did not open the window."
    sleep 0.2
  done
  sleep 3
  kill $! || fail "The window did not stay open."
  wait $! || true
}

run_command() {
  echo "  $1"
  if [[ $1 == *"./run record"* && $(<build/release/has-cuda) != ON ]]; then
    echo "    Skipped: there is no CUDA Toolkit."
  elif [[ $1 == "nvcc "* || $1 == *"-- ./frames"* ]] && ! { [[ $(<build/release/has-cuda) == ON ]] && command -v nvcc >/dev/null; }; then
    echo "    Skipped: there is no nvcc."
  elif [[ $1 =~ ^\./run(\ open\ .*|\ *\#.*)?$ ]]; then
    run_window "$1"
  elif [[ $1 == *"needs a GPU"* ]] && ! build/release/bin/copyscope run pinned --device 0 >/dev/null 2>&1; then
    # It must still get as far as finding no GPU.
    bash -c "$1" >"$log" 2>&1 || true
    grep -qE 'never started CUDA|GPU 0 cannot be used: .*(driver|Toolkit)|driver version is insufficient' "$log" ||
      fail "It failed for another reason."
  else
    bash -e -o pipefail -c "$1" >"$log" 2>&1 </dev/null || fail "It failed."
  fi
}

# commands_of PAGE: prints each command after "$ ", and each line of output after "> ".
commands_of() {
  awk '/^```/ { block = substr($0, 4); next }
       block == "sh" && NF { text = text $0; if (sub(/\\$/, "", text)) next; print "$ " text; text = "" }
       block == "console" && NF && $0 != "…" { print (/^\$ / ? "" : "> ") $0 }' "$1"
}

follow() {
  local line
  while IFS= read -r -u 3 line; do
    if [[ $line == '$ '* ]]; then
      run_command "${line:2}"
    else
      grep -qF -- "${line:2}" "$log" || fail "Its output lacks: ${line:2}"
    fi
  done
}

# ./check builds everything, and so would hide a part that ./run lacks. It comes after all that needs only ./run.
echo "README.md"
follow 3< <(commands_of README.md | grep -v '^\$ \./check')
echo "docs/installing.md"
follow 3< <(commands_of docs/installing.md | grep -v cuda12)
echo "docs/tutorial.md"
follow 3< <(commands_of docs/tutorial.md)
echo "README.md: the tests"
# It builds all the tests. CI runs them next, so a few are enough here.
follow 3< <(commands_of README.md | grep '^\$ \./check' | sed 's|./check|& -R ^Cli|')
grep -E 'tests passed|Total Test time' "$log"
echo "docs/installing.md: another toolkit"
follow 3< <(commands_of docs/installing.md | grep cuda12)
