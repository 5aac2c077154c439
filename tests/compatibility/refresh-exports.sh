#!/usr/bin/env bash
# Rewrites exports/ from the library as it is now. Read the diff: a name may be added at any time,
# but none may go while the soname stays.
set -euo pipefail
cd "$(dirname "$0")/../.."

bazel build --show_result=0 //tests/compatibility:exports_test
for list in tests/compatibility/exports/*.txt; do
  files=bazel-bin/tests/compatibility/exports_test_$(basename "$list" .txt).runfiles/xray_agent
  llvm-nm-19 --dynamic --defined-only --just-symbol-name "$files/agent/link/lib/libxray_agent.so.1" \
    >"$list"
done
git diff --stat tests/compatibility/exports
