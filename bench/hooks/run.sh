#!/bin/sh
# Runs the benchmark in each state of a function, and throws its profiles away.
set -eu
PROFILING_OUTPUT_DIR=$(mktemp -d)
export PROFILING_OUTPUT_DIR
trap 'rm -r "$PROFILING_OUTPUT_DIR"' EXIT

measure() {
  printf '%-8s' "$1"
  env "$2" bench/hooks/hook_cost bench/hooks/library.so
}

measure off PROFILING_ENABLED=false
measure ignored 'PROFILING_FUNCTIONS_IGNORED=in_*'
measure counted PROFILING_OVERHEAD_BUDGET=0.01
measure timed PROFILING_OVERHEAD_BUDGET=off
