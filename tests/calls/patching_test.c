/* Patching that is refused, or finds another's bytes. */
#include "tests/calls/common.h"

enum { CALLS = 200000 };

static struct xt_profiles *run_refused(const char *scene) {
  xt_skip_if_emulated("QEMU does not pass PR_SET_MDWE on");
  struct xt_run *run = xt_run(
      PLAY("patching", scene, NO_BUDGET, TIMES(CALLS), "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1"));
  if (strstr(run->out, "unsupported")) cr_skip_test("PR_SET_MDWE needs Linux 6.3");
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
  xt_expect_contains(run->err, "may not write to its code");
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 1234, "alloc-size", .function = "allocating");
  return profiles;
}

Test(patching, refused_from_the_start_leaves_the_heap_profile) {
  struct xt_profiles *profiles = run_refused("refused_from_the_start");
  xt_expect_sum(profiles, 0, "calls");
  cr_expect_str_eq(xt_comment(profiles, "functions_timed"), "0");
}

Test(patching, refused_later_still_counts) {
  struct xt_profiles *profiles = run_refused("refused_later");
  expect_exact_calls(profiles, 2 * CALLS, "hot");
  xt_expect_at_least(profiles, 1, "calls", .function = "hot", .label = "mode=counted");
}

Test(patching, leaves_no_code_writable) {
  struct xt_run *run = xt_run(PLAY("patching", "allocating", NO_BUDGET, TIMES(CALLS)));
  expect_exact_calls(xt_profiles(run), CALLS, "hot");
}

Test(patching, leaves_a_breakpoint_alone) {
  xt_skip_if_emulated("the breakpoint is x86-64's");
  struct xt_run *run = xt_run(PLAY("patching", "breakpoint", NO_BUDGET, TIMES(CALLS)));
  expect_exact_calls(xt_profiles(run), reported(run, "calls"), "watched");
}
