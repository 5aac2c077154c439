/* Counts, stacks and times against known answers. */
#include <stdio.h>

#include "tests/calls/common.h"

Test(calls, counts_and_stacks_are_exact) {
  struct xt_profiles *profiles = xt_profiles(xt_expect_unharmed(PLAY("basics", "tree", ALL_TIMED)));
  expect_only_stack(profiles, 4, "parse", "main;tree");
  xt_expect_sum(profiles, 26, "calls", .stack = "main;tree;parse;lex");
  xt_expect_sum(profiles, 1, "calls", .stack = "main;tree;lex");
  xt_expect_sum(profiles, 177, "calls", .function = "fibonacci");
  xt_expect_sum(profiles, 4, "calls", .stack = "main;tree;fibonacci;fibonacci;fibonacci");
  xt_expect_sum(profiles, 1 + 1 + 4 + 27 + 177, "calls", .label = "thread name");
  xt_expect_sum(profiles, 1 + 1 + 4 + 27 + 177, "latency-samples");
  xt_expect_sum(profiles, 0, "calls", .label = "mode");
  cr_expect_eq(xt_losses(profiles) + xt_comment_sum(profiles, "abandoned_calls"), 0);
}

Test(calls, types_are_absent_when_latency_is_off) {
  struct xt_run *run = xt_run(PLAY("basics", "tree", "PROFILING_LATENCY_ENABLED=false"));
  cr_expect_not(xt_has_type(xt_profiles(run), "calls"));
  cr_expect_not(xt_has_type(xt_profiles(run), "wall-time"));
}

Test(calls, threads_keep_their_names_however_they_end) {
  struct xt_profiles *profiles = xt_profiles(xt_run(PLAY("basics", "threads", ALL_TIMED)));
  xt_expect_sum(profiles, 200, "calls", .stack = "worker;parse;lex", .label = "thread name=pool");
  xt_expect_sum(profiles, 100, "calls", .stack = "quitter;worker;parse;lex",
                .label = "thread name=quitter");
  xt_expect_sum(profiles, 100, "calls", .stack = "lingerer;worker;parse;lex",
                .label = "thread name=lingerer");
  xt_expect_sum(profiles, 3, "calls", .suffix = "destructor;lex");
  xt_expect_sum(profiles, 2, "calls", .stack = "destructor;lex", .label = "thread name=pool");
  xt_expect_at_least(profiles, 1, "wall-time", .stack = "lingerer;park");
  xt_expect_sum(profiles, 0, "latency-samples", .function = "quit");
  xt_expect_sum(profiles, 0, "latency-samples", .function = "park");
}

Test(wall_time, is_self_time) {
  struct xt_run *run = xt_run(PLAY("basics", "self_time", ALL_TIMED));
  struct xt_profiles *profiles = xt_profiles(run);
  expect_time(profiles, run, "nap", "wall-time", .stack = "main;self_time;dawdle;nap");
  expect_time(profiles, run, "dawdle", "wall-time", .under = "dawdle");
  xt_expect_at_least(profiles, reported(run, "self_inside") / 100 * 99, "wall-time",
                     .function = "dawdle");
}

Test(wall_time, a_long_call_gives_each_window_its_share_once) {
  struct xt_run *run = xt_run(PLAY("basics", "many_windows", ALL_TIMED));
  struct xt_profiles *profiles = xt_profiles(run);
  cr_assert_eq(profiles->count, 6);
  expect_time(profiles, run, "hold", "wall-time", .stack = "holder;hold");
  for (size_t i = 1; i <= 4; i++) {
    struct xt_profiles *window = xt_window(profiles, i);
    xt_expect_at_least(window, 29 * XA_MILLISECOND, "wall-time", .stack = "holder;hold");
    xt_expect_sum(window, 0, "calls", .function = "hold");
  }
  xt_expect_sum(xt_window(profiles, 0), 1, "calls", .function = "hold");
  xt_expect_sum(xt_last(profiles), 1, "latency-samples", .function = "hold");
  expect_time(xt_last(profiles), run, "hold", "slow-calls", .stack = "holder;hold");
}

enum { MOST_CALLS = 64 };

/* The nth shortest call lies between the nth of each. */
struct timings {
  int64_t inside[MOST_CALLS], outside[MOST_CALLS], found[MOST_CALLS];
  size_t count, found_count;
};

static int ascending(const void *left, const void *right) {
  int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static struct timings read_timings(const char *text, const char *format) {
  struct timings timings = {0};
  for (; *text && timings.count < MOST_CALLS; text = strchr(text, '\n') + 1) {
    size_t i = timings.count;
    timings.count += sscanf(text, format, &timings.inside[i], &timings.outside[i]) == 2;
  }
  qsort(timings.inside, timings.count, sizeof(int64_t), ascending);
  qsort(timings.outside, timings.count, sizeof(int64_t), ascending);
  return timings;
}

static void expect_the_slowest(struct timings *timings, size_t count, int percent) {
  cr_assert_eq(timings->found_count, count);
  qsort(timings->found, count, sizeof(int64_t), ascending);
  for (size_t i = 0, at = timings->count - count; i < count; i++, at++) {
    int64_t found = timings->found[i], inside = timings->inside[at], outside = timings->outside[at];
    cr_expect(found * 100 >= inside * (100 - percent) && found * 100 <= outside * (100 + percent),
              "%ld is not between %ld and %ld", found, inside, outside);
  }
}

Test(latency, each_call_is_within_five_percent) {
  struct xt_run *run = xt_run(PLAY("basics", "latencies", ALL_TIMED));
  struct timings timings = read_timings(run->out, "%ld %ld");
  struct xt_matches buckets = xt_select(xt_profiles(run), "latency-samples", .stack = "spin");
  cr_assert_eq(buckets.sum, 45);
  for (struct xt_match *bucket = buckets.items; bucket < buckets.items + buckets.count; bucket++) {
    for (int64_t i = 0; i < bucket->value; i++) {
      timings.found[timings.found_count++] = xt_label_number(bucket, "latency");
    }
  }
  expect_the_slowest(&timings, 45, 5);
}

Test(slow_calls, the_five_slowest_are_kept) {
  struct xt_run *run = xt_run(PLAY("basics", "slow_calls", ALL_TIMED));
  struct timings timings = read_timings(run->out, "spin %ld %ld");
  struct xt_matches slow =
      xt_select(xt_profiles(run), "slow-calls", .stack = "main;slow_calls;spin");
  cr_assert_eq(slow.count, 5);
  for (size_t i = 0; i < slow.count; i++)
    timings.found[timings.found_count++] = slow.items[i].value;
  expect_the_slowest(&timings, 5, 1);
}

Test(slow_calls, tell_where_when_and_for_whom) {
  struct xt_run *run = xt_run(PLAY("basics", "slow_calls", ALL_TIMED));
  struct xt_profiles *profiles = xt_profiles(run);
  expect_time(profiles, run, "stall", "slow-calls", .stack = "stall;nap");
  struct xt_matches slow = xt_select(profiles, "slow-calls", .function = "nap");
  cr_assert_eq(slow.count, 1);
  cr_expect_str_eq(xt_label(slow.items, "thread name"), "staller");
  cr_expect_str_eq(xt_label(slow.items, "endpoint"), "/pay");
  cr_expect_eq(xt_label_number(slow.items, "thread id"), reported(run, "thread"));
  cr_expect_eq(xt_label_number(slow.items, "span id"), 77);
  cr_expect_eq(xt_label_number(slow.items, "local root span id"), 88);
  int64_t end = xt_label_number(slow.items, "end_timestamp_ns");
  cr_expect_geq(end, reported(run, "began") + 59 * XA_MILLISECOND);
  cr_expect_leq(end, reported(run, "ended") + XA_MILLISECOND);
  xt_expect_sum(profiles, 0, "slow-calls", .function = "stall", .label = "span id");
}

Test(slow_calls, none_is_under_the_threshold) {
  struct xt_run *run =
      xt_run(PLAY("basics", "slow_calls", ALL_TIMED, "PROFILING_SLOW_CALL_THRESHOLD=12500us"));
  struct xt_matches slow = xt_select(xt_profiles(run), "slow-calls", .function = "spin");
  cr_expect_geq(slow.count, 1);
  for (size_t i = 0; i < slow.count; i++) cr_expect_geq(slow.items[i].value, 12500000);
}

Test(labels, split_calls_time_and_latencies) {
  struct xt_profiles *profiles = xt_profiles(xt_run(PLAY("basics", "labels", ALL_TIMED)));
  const char *stack = "main;labels;serve;parse;lex";
  xt_expect_sum(profiles, 20, "calls", .stack = stack, .label = "endpoint=/a");
  xt_expect_sum(profiles, 30, "calls", .stack = stack, .label = "endpoint=/b");
  xt_expect_sum(profiles, 10, "calls", .function = "lex", .no_label = "endpoint");
  xt_expect_sum(profiles, 20, "calls", .function = "serve", .no_label = "endpoint");
  xt_expect_sum(profiles, 30, "latency-samples", .stack = "lex", .label = "endpoint=/b");
  xt_expect_at_least(profiles, 19 * XA_MILLISECOND, "wall-time", .stack = "main;labels",
                     .label = "endpoint=/idle");
}

Test(pause, leaves_out_calls_and_time) {
  struct xt_run *run = xt_run(PLAY("basics", "pausing", ALL_TIMED, "TIMES=10"));
  struct xt_profiles *profiles = xt_profiles(run);
  expect_only_stack(profiles, 20, "lex", "main;pausing;parse");
  xt_expect_sum(profiles, 20, "latency-samples", .function = "lex");
  xt_expect_sum(profiles, 0, "wall-time", .function = "nap");
  xt_expect_sum(profiles, 0, "slow-calls", .function = "nap");
  xt_expect_between(xt_window(profiles, 1), 1, reported(run, "unpaused"), "wall-time",
                    .under = "pausing");
}

Test(pause, leaves_out_counted_calls) {
  int64_t count = scaled(10000000);
  struct xt_run *run = xt_run(PLAY("basics", "pausing", NO_BUDGET, TIMES(count)));
  expect_exact_calls(xt_profiles(run), 2 * count, "lex");
}

Test(start_delay, calls_are_recorded_after_it) {
  struct xt_run *run = xt_run(PLAY("basics", "delay", ALL_TIMED, "PROFILING_START_DELAY=200ms"));
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 0, "calls", .function = "early");
  /* The calls that were running when it ended were never seen to begin. */
  expect_only_stack(profiles, 3, "lex", "parse");
}
