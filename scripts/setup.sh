#!/usr/bin/env bash
# Installs environment.yml, requirements.txt and DuckDB's C header into the folder given, without root.
set -euo pipefail

prefix=$1
root=$(cd "$(dirname "$0")/.." && pwd)

echo "Installing the compiler and libraries into $prefix" >&2
"$root/scripts/create_environment.sh" "$root/environment.yml" "$prefix"
"$prefix/bin/python" -m pip install --quiet --no-compile --only-binary=:all: --root-user-action=ignore \
  --requirement "$root/requirements.txt" >&2

# conda-forge has the library but not its header. The C API is stable, so an older header serves.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
PATH=$prefix/bin:$PATH npm pack --silent --no-update-notifier duckdb@1.4.4 >/dev/null
tar -xzf duckdb-1.4.4.tgz --strip-components=5 package/src/duckdb/src/include/duckdb.h
sha256sum --check --quiet <<<"cbe6a827284375c5a646b8f27dbd3a00808ce8738b5bbb49c190cb1e08540281  duckdb.h"
mv duckdb.h "$prefix/include/"

touch "$prefix/.complete"
