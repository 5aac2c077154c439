/* A child reports only its own calls. */
#include "tests/calls/common.h"

static void expect_own_calls(const char *budget, int64_t count) {
  xt_skip_if_forks_are_fragile();
  struct xt_run *run = xt_run(PLAY("forks", "prefork", budget, TIMES(count)));
  struct xt_profiles *all = xt_profiles(run);
  struct xt_profiles *parent = xt_of_process(all, run->pid);
  expect_exact_calls(parent, 3 * count, "hot");
  expect_exact_calls(parent, 0, "in_child");
  for (int number = 1; number <= 4; number++) {
    struct xt_profiles *child = xt_of_process(all, reported(run, xt_format("w%d", number)));
    expect_exact_calls(child, number * count, "hot");
    expect_only_stack(child, 1, "in_child", "main;prefork;start_worker");
    xt_expect_sum(child, number * count + 2, "calls");
    xt_expect_sum(child, 0, "wall-time", .function = "prefork");
    xt_expect_sum(child, 0, "slow-calls", .under = "on_thread");
  }
}

Test(fork, children_time_only_their_own_calls) {
  expect_own_calls(ALL_TIMED, 1000);
}

Test(fork, children_count_only_their_own_calls) {
  expect_own_calls(NO_BUDGET, 2000000);
}

Test(fork, amid_patching) {
  xt_skip_if_forks_are_fragile();
  struct xt_run *run = xt_run(
      PLAY("forks", "amid_patching", NO_BUDGET, "TIMES=200", "PROFILING_ALLOCATION_ENABLED=false"));
  struct xt_profiles *all = xt_profiles(run);
  expect_exact_calls(xt_of_process(all, run->pid), reported(run, "hot_calls"), "hot");
  expect_exact_calls(all, reported(run, "hot_calls") + 20 * 7, "hot");
  expect_only_stack(all, 20, "in_child", "main;amid_patching");
}
