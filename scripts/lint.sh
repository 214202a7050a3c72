#!/usr/bin/env bash
# Checks the files given, or every file. Run it through `make lint`, which provides the tools.
set -euo pipefail

files=("$@")
if ((${#files[@]} == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi
matching() { printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }; }

# clang-tidy takes the batches that the compiler takes. A batch is checked again only if one of its
# files, a header of ours that they include, or the rules have changed.
tidy() {
  local parts passed
  parts=$(x86_64-conda-linux-gnu-g++ -MM -MG -nostdinc -I. -Iinclude -Isrc "$1" | tr -s ' \\' '\n' |
    sed "s|^$PWD/||" | grep -v '^build/')
  grep --quiet --line-regexp --fixed-strings "$WANTED" <<<"$parts" || return 0
  passed=$MILLRACE_CACHE/lint/$(cat .clang-tidy environment.yml $parts 2>/dev/null | sha256sum | cut -c1-32)
  [[ -e $passed ]] || { clang-tidy --quiet -p build "$1" && touch "$passed"; }
}
export -f tidy
mkdir -p "$MILLRACE_CACHE/lint"

matching '\.(h|cc)$' | xargs -r clang-format --dry-run --Werror
matching '\.py$' | xargs -r ruff format --quiet --check
matching '\.py$' | xargs -r ruff check --quiet
matching '^(scripts|bench|packaging|src)/.*\.py$' | xargs -r mypy --strict --no-error-summary

cmake --build build --target build.ninja >/dev/null
WANTED=$(matching '\.(h|cc)$')
export WANTED
[[ -z $WANTED ]] || sed -nE 's/^ *"file": "(.*)",?$/\1/p' build/compile_commands.json |
  xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'tidy "$0"'
