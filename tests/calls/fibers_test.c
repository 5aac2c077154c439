/* Fibers that move between threads: exact counts, and no latency or stack that never was. */
#include "tests/calls/common.h"

enum { FIBERS = 100, STEPS = 50 };

static void expect_counts(struct xt_profiles *profiles) {
  expect_exact_calls(profiles, FIBERS, "task");
  expect_exact_calls(profiles, FIBERS * STEPS, "step");
  expect_exact_calls(profiles, FIBERS * STEPS * 2, "allocate");
}

static void expect_nothing_false(const char *scene) {
  expect_counts(xt_profiles(xt_expect_unharmed(PLAY("fibers", scene, TIMES(STEPS)))));
  expect_counts(xt_profiles(xt_run(PLAY("fibers", scene, NO_BUDGET, TIMES(STEPS)))));

  struct xt_run *run = xt_run(PLAY("fibers", scene, ALL_TIMED, TIMES(STEPS), "TELL_TIMES=1"));
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, FIBERS * STEPS * 2, "latency-samples", .function = "allocate");
  xt_expect_sum(profiles, 0, "calls", .glob = "*yield;*");
  xt_expect_sum(profiles, 0, "calls", .glob = "*step;*step*");
  xt_expect_sum(profiles, 0, "calls", .glob = "*task;*task*");
  struct xt_matches steps = xt_select(profiles, "latency-samples", .function = "step");
  for (size_t i = 0; i < steps.count; i++) {
    cr_expect_leq(xt_label_number(&steps.items[i], "latency"),
                  reported(run, "longest_step") / 100 * 105);
  }
  struct xt_matches tasks = xt_select(profiles, "latency-samples", .function = "task");
  for (size_t i = 0; i < tasks.count; i++) {
    cr_expect_geq(xt_label_number(&tasks.items[i], "latency"),
                  reported(run, "shortest_task") / 100 * 95);
  }
}

Test(fibers, with_an_instrumented_scheduler) {
  expect_nothing_false("seen_scheduler");
}

Test(fibers, with_a_scheduler_that_has_no_sleds) {
  expect_nothing_false("unseen_scheduler");
}
