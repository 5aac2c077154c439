/* Memory stays under its limit, totals hold, losses are counted, and room is won back. */
#include "tests/calls/common.h"

static struct xt_run *flood(const char *scene, int64_t times, int64_t limit) {
  struct xt_run *run =
      xt_run(PLAY("growth", scene, ALL_TIMED, TIMES(times), "PROFILING_UPLOAD_PERIOD=3600",
                  xt_format("PROFILING_MEMORY_LIMIT=%ld", limit)),
             .time_limit_ns = 3 * XT_PATIENCE);
  struct xt_profiles *profiles = xt_profiles(run);
  cr_assert_eq(profiles->count, 2);
  cr_expect_leq(xt_comment_sum(xt_window(profiles, 0), "agent_memory_bytes"), limit);
  cr_expect_eq(xt_comment_sum(xt_last(profiles), "lost_call"), 0);
  return run;
}

Test(growth, a_hundred_thousand_short_threads) {
  int64_t count = xt_emulated() ? 1000 : 100000;
  struct xt_profiles *profiles = xt_profiles(flood("short_threads", count, 64 << 20));
  expect_exact_calls(xt_window(profiles, 0), count, "leaf");
  xt_expect_at_least(profiles, count / 2, "calls", .stack = "short_thread;leaf");
  xt_expect_sum(xt_last(profiles), 1, "calls", .stack = "new_thread;new_code;leaf");
  cr_expect_lt(xt_comment_sum(xt_last(profiles), "agent_memory_bytes"), 8 << 20);
}

static void expect_flood_of_stacks(int depth, int64_t limit) {
  struct xt_run *run = flood("distinct_stacks", depth, limit);
  struct xt_profiles *profiles = xt_profiles(run);
  struct xt_profiles *full = xt_window(profiles, 0);
  /* Three calls lead to the flood. */
  xt_expect_sum(full, 3 + (INT64_C(1) << depth) - 1, "calls");
  int64_t without_stack = xt_comment_sum(full, "lost_call_stacks");
  cr_expect_gt(without_stack, 0);
  /* Samples that the export has no room for keep their values, but not their labels or names. */
  if (xt_comment_sum(full, "lost_export") == 0) {
    xt_expect_sum(full, without_stack, "calls", .label = "mode=counted");
    expect_time(full, run, "flood", "wall-time", .under = "flood");
    xt_expect_sum(full, INT64_C(1) << (depth - 1), "calls", .function = "left");
  }
  xt_expect_contains(run->err, "PROFILING_MEMORY_LIMIT");
  xt_expect_sum(xt_last(profiles), 1, "calls", .stack = "main;distinct_stacks;new_code;leaf");
}

Test(growth, a_million_distinct_stacks) {
  expect_flood_of_stacks(xt_emulated() ? 15 : 20, xt_emulated() ? 4 << 20 : 64 << 20);
}

Test(growth, the_smallest_memory_limit) {
  expect_flood_of_stacks(14, 1 << 20);
}

Test(growth, blocked_threads_leave_room_for_new_ones) {
  struct xt_profiles *profiles = xt_profiles(flood("blocked_hoarders", 13, 4 << 20));
  xt_expect_sum(xt_window(profiles, 0), 2 + 8 * (1 << 13), "calls");
  xt_expect_sum(xt_last(profiles), 1, "calls", .stack = "new_thread;new_code;leaf");
}
