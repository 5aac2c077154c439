/* Instrumented signal handlers, on each kind of stack, which return or leave by siglongjmp. */
#include "tests/calls/common.h"

enum { SIGNALS = 1500 };

static struct xt_run *storm(const char *scene, const char *setting, const char *budget) {
  struct xt_run *run = xt_run(
      PLAY("signals", scene, budget, setting, TIMES(SIGNALS), "PROFILING_UPLOAD_PERIOD=100ms"));
  struct xt_profiles *profiles = xt_profiles(run);
  expect_exact_calls(profiles, reported(run, "signals"), "handler");
  expect_exact_calls(profiles, reported(run, "signals") + 1, "in_handler");
  xt_expect_sum(profiles, 1, "calls", .stack = xt_format("main;%s;afterwards", scene));
  xt_expect_sum(profiles, 1, "latency-samples", .function = "storm");
  xt_expect_between(profiles, 1, run->elapsed_ns, "wall-time");
  cr_expect_str_empty(run->err);
  return run;
}

static void expect_exact(const char *scene) {
  struct xt_run *run = storm(scene, "JUMP", ALL_TIMED);
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, reported(run, "rounds"), "calls",
                .stack = xt_format("main;%s;storm;work;leaf", scene));
  xt_expect_sum(profiles, reported(run, "rounds"), "latency-samples", .function = "work");
  xt_expect_at_least(profiles, 1, "calls", .under = "storm", .suffix = "handler;in_handler");

  run = storm(scene, "JUMP", NO_BUDGET);
  expect_exact_calls(xt_profiles(run), reported(run, "rounds"), "leaf");
}

/* Each jump may cut one round short. */
static void expect_recovery(const char *scene) {
  struct xt_run *run = storm(scene, "JUMP=1", ALL_TIMED);
  struct xt_profiles *profiles = xt_profiles(run);
  int64_t rounds = reported(run, "rounds");
  xt_expect_between(profiles, rounds, rounds + SIGNALS, "calls",
                    .stack = xt_format("main;%s;storm;work", scene));
  xt_expect_sum(profiles, 0, "calls", .glob = "*handler;*work*");
}

#define SIGNAL_TESTS(scene)  \
  Test(returning, scene) {   \
    expect_exact(#scene);    \
  }                          \
  Test(jumping, scene) {     \
    expect_recovery(#scene); \
  }

SIGNAL_TESTS(same_stack)
SIGNAL_TESTS(separate_stack)
SIGNAL_TESTS(stack_within_the_stack)
