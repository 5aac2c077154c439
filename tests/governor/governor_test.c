/* The governor's choices, and exact counts through all of them. */
#include <glob.h>
#include <signal.h>

#include "tests/calls/common.h"

#define COUNTED .label = "mode=counted"
#define TIMED .no_label = "mode"

#define start(scene, ...) \
  xt_start(PLAY("workloads", scene, "PROFILING_UPLOAD_PERIOD=200ms", __VA_ARGS__))

/* QEMU on a busy machine might never call fast enough to pass the default. */
#define USUAL_BUDGET (xt_emulated() ? "PROFILING_OVERHEAD_BUDGET=0.3" : "PROFILING_OVERHEAD_BUDGET")

/* Returns the first window from now on in which the query picks some calls. */
#define wait_for_calls(run, ...) wait_for_query(run, XT_QUERY("calls", __VA_ARGS__))

static struct xt_profiles *wait_for_query(struct xt_run *run, const struct xt_query *query) {
  size_t next = xt_profiles_in(run->output_dir)->count;
  for (int64_t since = xa_monotonic_ns(); xa_monotonic_ns() - since < XT_PATIENCE; next++) {
    struct xt_profiles *window = xt_window(xt_wait_for_profiles(run, next + 1), next);
    if (xt_select_query(window, query).sum > 0) return window;
  }
  cr_assert_fail("no such calls: %s", xt_dump(xt_profiles(run), "calls"));
  return NULL;
}

/* By then it has an inline counter, where there are any. */
static void wait_until_hot_is_settled(struct xt_run *run) {
  wait_for_calls(run, .function = "hot", COUNTED);
  wait_for_calls(run, .function = "hot", COUNTED);
}

static struct xt_profiles *finish(struct xt_run *run) {
  return xt_profiles(xt_succeeded(xt_stop(run, SIGUSR1)));
}

Test(governor, counts_the_hot_leaf_and_keeps_timing_the_request) {
  struct xt_run *run = start("service", USUAL_BUDGET);
  wait_until_hot_is_settled(run);
  struct xt_profiles *settled = wait_for_calls(run, .function = "hot", COUNTED);
  struct xt_profiles *profiles = finish(run);
  xt_expect_sum(profiles, reported(run, "hot_calls"), "calls", .function = "hot");
  expect_only_stack(profiles, reported(run, "requests"), "request", "serve");
  xt_expect_sum(profiles, reported(run, "requests"), "latency-samples", .function = "request");
  cr_expect_str_empty(run->err);

  xt_expect_sum(settled, xt_sum(settled, "calls", .function = "hot"), "calls", .stack = "hot",
                .label = "thread name=server", .no_label = "endpoint");
  xt_expect_sum(settled, 0, "wall-time", .function = "hot");
  xt_expect_sum(settled, 0, "latency-samples", .function = "hot");
  xt_expect_at_least(settled, 1, "wall-time", .function = "request", .label = "endpoint=/a");
  cr_expect_str_eq(xt_comment(settled, "functions_counted"), "1");
  cr_expect_gt(xt_comment_sum(settled, "functions_timed"), 300);
  cr_expect_str_eq(xt_comment(settled, "functions_off"), "0");
}

/* It is reviewed each second, and may first be timed again after one. */
Test(governor, does_not_flap_under_a_steady_load) {
  struct xt_run *run = start("service", USUAL_BUDGET, "PROFILING_LOG_LEVEL=debug");
  wait_until_hot_is_settled(run);
  xt_sleep_ms(2200);
  finish(run);
  cr_expect_eq(xt_count(run->err, "switch between timed and counted"), 1, "%s", run->err);
}

Test(governor, estimates_the_overhead) {
  double percent[2];
  for (int is_governed = 0; is_governed < 2; is_governed++) {
    struct xt_run *run = start("service", is_governed ? USUAL_BUDGET : ALL_TIMED);
    if (is_governed) wait_until_hot_is_settled(run);
    struct xt_profiles *window = wait_for_calls(run, .function = "hot");
    percent[is_governed] = strtod(xt_comment(window, "overhead_percent"), NULL) /
                           (double)xt_sum(window, "calls", .function = "hot") *
                           (double)window->windows[0]->duration_ns;
    finish(run);
  }
  cr_expect(percent[0] > 100, "timed: %f ns a call", percent[0] / 100);
  cr_expect(percent[1] < percent[0] / 5, "counted: %f ns a call", percent[1] / 100);
}

Test(governor, times_a_function_again_when_it_cools) {
  struct xt_run *run = start("cooling", USUAL_BUDGET);
  wait_until_hot_is_settled(run);
  xt_signal(run, SIGUSR1);
  wait_for_calls(run, .stack = "main;cooling;hot", TIMED);
  wait_for_calls(run, .stack = "main;cooling;hot", TIMED);
  xt_signal(run, SIGUSR1);
  wait_for_calls(run, .function = "hot", COUNTED);
  struct xt_profiles *profiles = finish(run);
  expect_exact_calls(profiles, reported(run, "hot_calls"), "hot");
}

Test(governor, leaves_no_stale_frame) {
  struct xt_run *run = start("demoted_in_mid_call", USUAL_BUDGET);
  wait_for_calls(run, .function = "hot_or_waiting", COUNTED);
  struct xt_profiles *profiles = finish(run);
  xt_expect_sum(profiles, 1, "calls", .stack = "waiter;hot_or_waiting");
  xt_expect_between(profiles, 0, reported(run, "waited") / 100 * 101, "wall-time",
                    .stack = "waiter;hot_or_waiting");
  xt_expect_at_least(profiles, reported(run, "own_time") / 100 * 99, "wall-time",
                     .stack = "waiter");
  expect_only_stack(profiles, 1, "callee", "waiter");
}

Test(governor, obeys_both_globs) {
  struct xt_run *run = start("globs", USUAL_BUDGET, "PROFILING_FUNCTIONS_TIMED=nothing,pinned_*",
                             "PROFILING_FUNCTIONS_IGNORED=ign?red,crowd_1*");
  wait_until_hot_is_settled(run);
  struct xt_profiles *profiles = finish(run);
  int64_t rounds = reported(run, "rounds");
  expect_only_stack(profiles, 1000 * rounds, "pinned_hot", "main;globs");
  xt_expect_sum(profiles, 0, "calls", .under = "ignored");
  expect_only_stack(profiles, rounds, "callee", "main;globs");
  cr_expect_str_eq(xt_comment(profiles, "functions_off"), "101");
}

Test(governor, demotes_always_instrument_last) {
  struct xt_run *run = start("rising", USUAL_BUDGET);
  struct xt_profiles *window = wait_for_calls(run, .function = "hot", COUNTED);
  finish(run);
  xt_expect_at_least(window, 1, "calls", .function = "favoured", TIMED);
  xt_expect_sum(window, 0, "calls", .function = "favoured", COUNTED);
}

static int64_t wakings(struct xt_run *run) {
  glob_t threads;
  cr_assert_eq(glob(xt_format("/proc/%d/task/*/status", run->pid), 0, NULL, &threads), 0);
  int64_t total = 0;
  for (size_t i = 0; i < threads.gl_pathc; i++) {
    const char key[] = "\nvoluntary_ctxt_switches:";
    total += strtoll(strstr(xt_read_file(threads.gl_pathv[i], NULL), key) + strlen(key), NULL, 10);
  }
  globfree(&threads);
  return total;
}

Test(governor, lets_an_idle_process_sleep) {
  xt_skip_if_emulated("QEMU has threads of its own");
  struct xt_run *run = xt_start(PLAY("workloads", "idling", USUAL_BUDGET));
  xt_wait_for_output(run, "idle");
  xt_sleep_ms(300);
  int64_t start_ns = xa_monotonic_ns();
  int64_t before = wakings(run);
  xt_sleep_ms(2000);
  int64_t count = wakings(run) - before;
  cr_expect_leq(count, (xa_monotonic_ns() - start_ns) / XA_SECOND + 2, "woke %ld times", count);
}

Test(counts, of_threads_that_ran_only_counted_functions) {
  struct xt_run *run = start("counted_only", USUAL_BUDGET);
  wait_until_hot_is_settled(run);
  struct xt_profiles *profiles = finish(run);
  xt_expect_sum(profiles, reported(run, "hot_calls"), "calls", .function = "hot");
}

Test(counts, of_a_timers_threads) {
  struct xt_run *run = start("timer_first", USUAL_BUDGET);
  wait_until_hot_is_settled(run);
  struct xt_profiles *profiles = finish(run);
  expect_exact_calls(profiles, reported(run, "hot_calls"), "hot");
}

Test(counts, are_estimates_only_until_a_timers_threads_are_noticed) {
  struct xt_run *run = start("timer_later", USUAL_BUDGET);
  wait_until_hot_is_settled(run);
  xt_signal(run, SIGUSR1);
  if (!xt_emulated()) wait_for_calls(run, .function = "hot", .label = "mode=estimated");
  wait_until_hot_is_settled(run);
  struct xt_profiles *profiles = finish(run);
  int64_t all = reported(run, "early_calls") + reported(run, "hot_calls");
  xt_expect_between(profiles, all - 20 * 1000, all, "calls", .function = "hot");
  xt_expect_sum(xt_last(profiles), 0, "calls", .label = "mode=estimated");
}

Test(counts, with_more_hot_functions_than_slots) {
  struct xt_run *run = xt_run(PLAY("workloads", "crowded", USUAL_BUDGET));
  struct xt_profiles *profiles = xt_profiles(run);
  for (int i = 0; i < 300; i++) {
    int64_t rounds = reported(run, i < 150 ? "first_rounds" : "second_rounds");
    expect_exact_calls(profiles, rounds, xt_format("crowd_%d", 100 + i));
  }
}

Test(counts, through_switches_without_pause) {
  struct xt_run *run =
      xt_run("switcher", .env = XT_LIST(ALL_TIMED, "PROFILING_UPLOAD_PERIOD=100ms", TIMES(300)));
  struct xt_profiles *profiles = xt_profiles(run);
  int64_t rounds = reported(run, "rounds");
  const char *names[] = {"outer", "inner", "leaf", "tail_caller", "loop_head"};
  for (size_t i = 0; i < XA_LENGTH(names); i++) {
    xt_expect_sum(profiles, rounds, "calls", .function = names[i]);
    xt_expect_at_least(profiles, 1, "calls", .function = names[i], .label = "mode");
    xt_expect_at_least(profiles, 1, "calls", .function = names[i], TIMED);
  }
  /* No call lies under one that had returned. */
  xt_expect_sum(profiles, 0, "calls", .glob = "*leaf;*");
  xt_expect_sum(profiles, 0, "calls", .glob = "*loop_head;*");
  xt_expect_sum(profiles, 0, "calls", .glob = "*tail_caller;*");
  xt_expect_sum(profiles, 0, "calls", .glob = "*inner;*outer*");
  cr_expect_eq(xt_losses(profiles), 0);
}
