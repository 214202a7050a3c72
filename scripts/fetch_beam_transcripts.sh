#!/usr/bin/env bash
# Copies Beam's trigger transcripts out of one version of its Python package, to the file given.
set -euo pipefail

version=$1
file=$2
[[ -f $file ]] && exit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
pip install --quiet --no-deps --no-compile --only-binary :all: --target "$scratch" "apache-beam==$version"
install -D --mode 644 "$scratch/apache_beam/testing/data/trigger_transcripts.yaml" "$file"
