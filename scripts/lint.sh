#!/usr/bin/env bash
# Checks the files given, or every file. Run it through `make lint`, which provides the tools.
set -euo pipefail

files=("$@")
if ((${#files[@]} == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi
matching() { printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }; }

# A file is checked again only if it, a header of ours that it includes, or the rules have changed.
tidy() {
  local headers passed
  headers=$(x86_64-conda-linux-gnu-g++ -MM -MG -nostdinc -I. -Iinclude -Isrc "$1" | tr -d '\\')
  passed=build/lint/$(cat .clang-tidy environment.yml ${headers#*:} 2>/dev/null | sha256sum | cut -c1-32)
  [[ -e $passed ]] || { clang-tidy --quiet -p build "$1" && touch "$passed"; }
}
export -f tidy
mkdir -p build/lint

matching '\.(h|cc)$' | xargs -r clang-format --dry-run --Werror
matching '\.py$' | xargs -r ruff format --quiet --check
matching '\.py$' | xargs -r ruff check --quiet
matching '^(scripts|bench)/.*\.py$' | xargs -r mypy --strict --no-error-summary
# Files under rejected/ are there to fail to compile.
matching '\.cc$' | { grep -v /rejected/ || true; } | xargs -r -n 1 -P "$(nproc)" bash -c 'tidy "$0"'
