#!/usr/bin/env bash
# Runs the fuzzers named, or all of them, for SECONDS each. Run it through `make fuzz`.
set -euo pipefail

build=$1
seconds=$2
shift 2
names=("$@")
((${#names[@]})) || mapfile -t names < <(basename -s .cc tests/fuzz/*.cc)

for name in "${names[@]}"; do
  corpus=$build/corpus/$name
  mkdir -p "$corpus"
  seeds=$(find tests/fuzz/seeds -name "$name.*" | paste -sd,)
  # What it says to a user would drown what the fuzzer says.
  "$build/bin/fuzz-$name" "$corpus" -seed_inputs="$seeds" -dict=tests/fuzz/words.dict \
    -max_total_time="$seconds" -max_len=4096 -len_control=20 -timeout=25 -rss_limit_mb=2048 \
    -close_fd_mask=2 -artifact_prefix="$build/$name-" -print_final_stats=1
done
