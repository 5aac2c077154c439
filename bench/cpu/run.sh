#!/bin/sh
# Runs the benchmark with CPU sampling on, and throws its profile away.
set -eu
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
PROFILING_CPU_ENABLED=true PROFILING_OUTPUT_DIR=$folder bench/cpu/sample_cost
