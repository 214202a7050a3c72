#!/usr/bin/env bash
# Copies a file or a folder out of one version of Beam's Python package, unless it is there already.
set -euo pipefail

version=$1
part=$2
destination=$3
[[ -e $destination ]] && exit

mkdir -p "$(dirname "$destination")"
scratch=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
pip install --quiet --no-deps --no-compile --only-binary :all: --target "$scratch" "apache-beam==$version"
# Another test may have been quicker.
mv --no-target-directory "$scratch/apache_beam/$part" "$destination" || [[ -e $destination ]]
