# shellcheck shell=bash
# Counts results for scripts/test. Whatever goes wrong must add to the failures.

passed=0
failed=0
failures=()
skips=()

count_failure() {
  failed=$((failed + ${2:-1}))
  failures+=("$1")
}

# count_test NAME STATUS LOG: a Criterion test counts as its cases, and any other test as one.
count_test() {
  local name=$1 status=$2 log=$3 good=0 bad=0 line
  # The last such line is the test's own: it may quote others before it.
  line=$(grep -as '^cases: ' "$log" | tail -n 1) || true
  if [[ $line =~ ([0-9]+)\ passed,\ ([0-9]+)\ failed ]]; then
    good=${BASH_REMATCH[1]} bad=${BASH_REMATCH[2]}
  elif [[ $status == PASSED ]]; then
    good=1
  fi
  passed=$((passed + good))
  if [[ $status != PASSED ]] || ((bad > 0)); then
    count_failure "$name: $status" $((bad > 0 ? bad : 1))
  fi
  while read -r line; do
    skips+=("$name: ${line#skipped: }")
  done < <(grep -as '^skipped: ' "$log")
}

# count_bazel_run NAME EXIT_STATUS EVENTS, where EVENTS is from --build_event_json_file.
count_bazel_run() {
  local run=$1 exit_status=$2 events=$3 failed_before=$failed label status log
  while read -r label status log; do
    count_test "$label ($run)" "$status" "${log#file://}"
  done < <(jq -r 'select(.testResult) | [.id.testResult.label, .testResult.status,
    (.testResult.testActionOutput[]? | select(.name == "test.log").uri)] | join(" ")' "$events")
  # Bazel's 3 means that all was built and some test failed.
  if ((exit_status != 0)) && ((exit_status != 3 || failed == failed_before)); then
    count_failure "the build ($run): Bazel's exit status was $exit_status"
  fi
}

# Succeeds if something passed and nothing failed.
print_tally() {
  echo
  ((${#skips[@]} == 0)) || printf 'skipped: %s\n' "${skips[@]}"
  ((${#failures[@]} == 0)) || printf 'FAILED: %s\n' "${failures[@]}"
  echo "$passed passed, $failed failed"
  ((passed > 0 && failed == 0))
}
