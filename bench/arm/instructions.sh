#!/bin/bash
# Counts the instructions that sleds add to one timed call, from QEMU's trace of each that it runs.
#
#   bench/arm/instructions.sh aarch64|armhf
set -euo pipefail
cd "$(dirname "$0")/../.."

cpu=${1:?usage: $0 aarch64|armhf}
sysroot=$(scripts/sysroot "$cpu")
bazel build --config="$cpu" //bench/arm:all
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The commonest number of instructions from one mark to the next, less the 6 that a build without
# sleds runs too: a call and a return each for the mark and the subject, and the loop's 2.
count() {
  local state=$1 program=$2 setting=$3 traces=$scratch/$1.$2
  env "$setting" PROFILING_OUTPUT_DIR="$scratch" "qemu-${cpu%hf}" -L "$sysroot" -singlestep \
    -d exec,nochain,tid -D "$traces.%d" "bazel-bin/bench/arm/$program"
  awk -v name="$state, $program" '
    $NF == "mark" { seen[NR - last]++; last = NR }
    END { for (gap in seen) if (seen[gap] > most) { most = seen[gap]; best = gap }
          print name ": " best - 6 }' "$traces".*
}

count off near PROFILING_ENABLED=false &
for program in near far; do
  count timed "$program" PROFILING_OVERHEAD_BUDGET=off &
done
wait
