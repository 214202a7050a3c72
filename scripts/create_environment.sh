#!/usr/bin/env bash
# Installs the conda-forge packages that FILE lists into the folder PREFIX, without root.
set -euo pipefail

file=$1
prefix=$2
cache=$(dirname "$prefix")
mkdir -p "$cache"

installer=$(command -v micromamba || command -v mamba || command -v conda || true)
if [[ -z $installer ]]; then
  installer=$cache/micromamba
  platform=linux-$(uname -m | sed s/x86_64/64/)
  curl --fail --location --silent --show-error --output "$installer" \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform"
  chmod +x "$installer"
fi

rm -rf "$prefix"
"$installer" env create --yes --quiet --prefix "$prefix" --file "$file" >&2
