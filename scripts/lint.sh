#!/usr/bin/env bash
# Checks the files given, or every file. Run it through `make lint`, which provides the tools.
set -euo pipefail

files=("$@")
if ((${#files[@]} == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi
matching() { printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }; }

matching '\.(h|cc)$' | xargs -r clang-format --dry-run --Werror
matching '\.py$' | xargs -r ruff format --quiet --check
matching '\.py$' | xargs -r ruff check --quiet
matching '^(scripts|bench)/.*\.py$' | xargs -r mypy --strict --no-error-summary
# Files under rejected/ are there to fail to compile.
matching '\.cc$' | { grep -v /rejected/ || true; } | xargs -r -n 1 -P "$(nproc)" clang-tidy --quiet -p build
