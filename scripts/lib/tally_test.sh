#!/usr/bin/env bash
# scripts/test must not lose a failure when it counts.
set -uo pipefail

# expect TALLY VERDICT BAZEL_STATUS [TEST_STATUS LOG]
expect() {
  local log=$TEST_TMPDIR/log events=$TEST_TMPDIR/events output verdict=pass
  echo "${5:-}" >"$log"
  jq -nc --arg status "${4:-}" --arg uri "file://$log" 'select($status != "") | {
    id: {testResult: {label: "//a"}},
    testResult: {status: $status, testActionOutput: [{name: "test.log", uri: $uri}]}}' >"$events"
  output=$(source scripts/lib/tally.sh && count_bazel_run run "$3" "$events" && print_tally) ||
    verdict=fail
  if [[ $output != *$'\n'"$1" || $verdict != "$2" ]]; then
    echo "for ${*:3}: expected \"$1\" and a $2, but got a $verdict: $output"
    exit 1
  fi
}

expect "7 passed, 0 failed" pass 0 PASSED "cases: 7 passed, 0 failed"
expect "1 passed, 0 failed" pass 0 PASSED "not Criterion"
expect "5 passed, 2 failed" fail 3 FAILED "cases: 5 passed, 2 failed"
expect "5 passed, 1 failed" fail 3 FAILED "cases: 5 passed, 0 failed"
expect "0 passed, 1 failed" fail 3 TIMEOUT ""
expect "7 passed, 1 failed" fail 1 PASSED "cases: 7 passed, 0 failed"
expect "0 passed, 1 failed" fail 3
expect "0 passed, 0 failed" fail 0
expect $'skipped: //a (run): b: why\n1 passed, 0 failed' pass 0 PASSED \
  $'skipped: b: why\ncases: 1 passed, 0 failed'
