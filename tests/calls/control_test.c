/* Exceptions, longjmp, tail calls, recursion and cancellation. */
#include "tests/calls/common.h"

Test(control, a_million_throws) {
  int64_t count = scaled(1000000) / (xt_emulated() ? 10 : 1);
  struct xt_profiles *profiles =
      xt_profiles(xt_run(PLAY("control", "throws", ALL_TIMED, TIMES(count))));
  int64_t with_cleanup = count / 100;
  xt_expect_sum(profiles, count - with_cleanup, "calls", .stack = "main;throws;thrower");
  xt_expect_sum(profiles, with_cleanup, "calls", .stack = "main;throws;middle;thrower");
  expect_exact_calls(profiles, count, "thrower");
  xt_expect_sum(profiles, with_cleanup, "calls", .stack = "main;throws;middle;leaf");
  expect_only_stack(profiles, 1, "afterwards", "main;throws");
  xt_expect_sum(profiles, 0, "latency-samples", .function = "thrower");
  xt_expect_sum(profiles, 0, "latency-samples", .function = "middle");
  cr_expect_eq(xt_comment_sum(profiles, "abandoned_calls"), count + with_cleanup);
}

Test(control, throws_are_unharmed_and_counted_exactly) {
  int64_t count = scaled(20000);
  struct xt_profiles *profiles =
      xt_profiles(xt_expect_unharmed(PLAY("control", "throws", NO_BUDGET, TIMES(count),
                                          "PROFILING_ALLOCATION_SAMPLING_DISTANCE=4096")));
  expect_exact_calls(profiles, count, "thrower");
  expect_exact_calls(profiles, count / 100, "middle");
  expect_only_stack(profiles, 1, "afterwards", "main;throws");
}

Test(control, a_million_longjmps) {
  int64_t count = scaled(1000000);
  struct xt_profiles *profiles =
      xt_profiles(xt_expect_unharmed(PLAY("control", "longjmps", TIMES(count))));
  expect_only_stack(profiles, count, "jumper", "main;longjmps;launcher");
  expect_only_stack(profiles, 1, "leaf", "main;longjmps;afterwards");
  xt_expect_sum(profiles, 0, "latency-samples", .function = "launcher");
  xt_expect_sum(profiles, 1, "latency-samples", .function = "longjmps");
}

Test(control, abandoned_calls_are_not_taken_for_callers) {
  struct xt_run *run = xt_run(PLAY("control", "longjmp_then_deeper", ALL_TIMED));
  expect_only_stack(xt_profiles(run), 1, "afterwards", "main;longjmp_then_deeper");
  run = xt_run(PLAY("control", "longjmp_then_afar", ALL_TIMED));
  expect_only_stack(xt_profiles(run), 1, "afterwards", "main;longjmp_then_afar");
}

Test(control, nor_if_they_once_were_the_callers) {
  struct xt_run *run = xt_run(PLAY("control", "longjmp_from_a_known_caller", ALL_TIMED));
  xt_expect_sum(xt_profiles(run), 10, "calls",
                .stack = "main;longjmp_from_a_known_caller;afterwards");
}

Test(control, c_needs_no_unwind_tables) {
  struct xt_profiles *profiles = xt_profiles(xt_run("tableless", .env = XT_LIST(ALL_TIMED)));
  xt_expect_sum(profiles, 1, "calls", .stack = "main;leave;jump");
  xt_expect_sum(profiles, 1, "calls", .stack = "main;work");
  xt_expect_sum(profiles, 1, "calls", .function = "serve");
  xt_expect_sum(profiles, 100, "calls", .stack = "main;serve;work");
  cr_expect_eq(xt_comment_sum(profiles, "abandoned_calls"), 2);
}

Test(control, time_after_a_longjmp_is_counted_once) {
  struct xt_run *run = xt_run(PLAY("control", "abandoning", ALL_TIMED));
  struct xt_profiles *profiles = xt_profiles(run);
  expect_time(profiles, run, "all", "wall-time", .under = "longjmp_then_sleep");
  xt_expect_between(profiles, 0, reported(run, "jump"), "wall-time", .under = "launcher");
}

/* The windows may charge the abandoned call, and its caller then pays that back. */
Test(control, time_given_to_an_abandoned_call_is_not_given_twice) {
  struct xt_run *run = xt_run(PLAY("control", "abandoning_one", ALL_TIMED));
  xt_expect_between(xt_profiles(run), reported(run, "all_inside") / 100 * 99, run->elapsed_ns,
                    "wall-time");
}

/* On ARM these two keep their return addresses nowhere on the stack. */
Test(control, an_interrupted_leaf_is_not_taken_for_abandoned) {
  struct xt_profiles *profiles = xt_profiles(xt_run(PLAY("control", "interrupted", ALL_TIMED)));
  expect_only_stack(profiles, 1, "afterwards", "main;interrupted;spin");
  xt_expect_sum(profiles, 1, "latency-samples", .function = "spin");
  cr_expect_eq(xt_comment_sum(profiles, "abandoned_calls"), 0);
}

Test(control, a_function_that_never_returns_stays_a_caller) {
  struct xt_profiles *profiles = xt_profiles(xt_run(PLAY("control", "endless", ALL_TIMED)));
  expect_only_stack(profiles, 3, "afterwards", "main;endless;serve");
}

Test(control, a_million_tail_calls) {
  int64_t count = scaled(500000);
  struct xt_profiles *profiles =
      xt_profiles(xt_expect_unharmed(PLAY("control", "tail_calls", TIMES(count))));
  expect_only_stack(profiles, count + 1, "even", "main;tail_calls");
  expect_only_stack(profiles, count, "odd", "main;tail_calls");
  expect_only_stack(profiles, 1, "afterwards", "main;tail_calls");
  xt_expect_sum(profiles, count, "latency-samples", .function = "odd");
}

Test(control, recursion_50000_deep) {
  struct xt_run *run = xt_run(PLAY("control", "recursion", ALL_TIMED));
  struct xt_profiles *profiles = xt_profiles(run);
  const int64_t too_deep = 50000 - (1023 - 2);
  cr_expect_eq(reported(run, "depth"), 50000);
  expect_exact_calls(profiles, 50000, "descend");
  xt_expect_sum(profiles, too_deep, "calls", .stack = "descend", .label = "mode=counted");
  xt_expect_sum(profiles, 50000 - too_deep, "latency-samples", .function = "descend");
  cr_expect_eq(xt_comment_sum(profiles, "lost_deep_call_stacks"), too_deep);
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
  expect_only_stack(profiles, 1, "leaf", "main;recursion;afterwards");
}

Test(control, a_cancelled_thread_keeps_its_calls) {
  struct xt_profiles *profiles =
      xt_profiles(xt_expect_unharmed(PLAY("control", "cancel", ALL_TIMED)));
  expect_only_stack(profiles, 1, "block", "victim");
  xt_expect_sum(profiles, 1, "calls", .stack = "victim;block;leaf");
  xt_expect_sum(profiles, 0, "latency-samples", .function = "block");
  expect_only_stack(profiles, 1, "afterwards", "main;cancel");
}

Test(control, backtrace_sees_through_the_trampolines) {
  struct xt_run *run = xt_run(PLAY("control", "backtraces", ALL_TIMED));
  cr_expect_eq(reported(run, "events"), 10);
  cr_expect_eq(reported(run, "events_that_saw_it"), 10);
}
