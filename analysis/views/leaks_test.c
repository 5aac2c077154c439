#include "analysis/views/leaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/testing/sketch.h"
#include "analysis/views/findings.h"
#include "base/memory.h"

enum { MIB = 1 << 20, DISTANCE = 512 * 1024, BLOCK = 1024 };

static struct xa_analysis *analysis;

static void set_up(void) {
  analysis = xa_analysis_new(NULL);
}

static void tear_down(void) {
  xa_analysis_free(analysis);
}

TestSuite(leaks, .init = set_up, .fini = tear_down);

static struct xa_profile *snapshot(int pid, int minute, int distance) {
  struct xa_profile *window = xt_sketch(pid, minute);
  xa_profile_add_comment(window, "allocation_sampling_distance=%d", distance);
  return window;
}

static struct xa_heap worst_heap(void) {
  struct xa_heaps view = xa_view_leaks(analysis);
  cr_assert_gt(view.count, 0);
  return view.heaps[0];
}

Test(leaks, a_stack_that_gains_names_keeps_its_history) {
  for (int minute = 0; minute < 10; minute++) {
    struct xa_profile *window = snapshot(1, minute, 1);
    struct xa_function function = {.name = xa_profile_intern(window, "cache")};
    struct xa_line line = {.function = xa_profile_add_function(window, &function)};
    uint32_t location = xa_profile_add_location(window, 0, 0x1234, &line, minute >= 7);
    int64_t values[16] = {0};
    values[xa_profile_find_type(window, "heap-live-size")] = 50 * MIB;
    xa_profile_add_sample(
        window, &(struct xa_sample){.locations = &location, .location_count = 1, .values = values});
    xt_feed(analysis, window);
  }
  struct xa_heap heap = worst_heap();
  cr_assert_eq(heap.stack_count, 1);
  cr_expect_str_eq(heap.stacks[0].site->function, "cache");
  cr_expect_eq(heap.stacks[0].series[0], 50 * MIB);
  cr_expect_eq(heap.stacks[0].growth.trend, XA_TREND_FLAT);
}

Test(leaks, a_small_leak_ranks_above_a_large_cache) {
  for (int minute = 0; minute < 20; minute++) {
    struct xa_profile *window = snapshot(1, minute, 1);
    xt_put_live(window, "main;cache", (int64_t)XA_MIN(minute + 1, 15) * 50 * MIB, 1000, 0);
    xt_put_live(window, "main;leak;operator new(unsigned long)", 5000 + minute * 3000, 9, 1024);
    xt_put_live(window, "main;table", 900 * MIB, 1, 1024);
    xt_feed(analysis, window);
  }
  struct xa_heap heap = worst_heap();
  cr_assert_eq(heap.stack_count, 3);
  const struct xa_leak *leak = &heap.stacks[0];
  cr_expect_str_eq(leak->site->function, "leak");
  cr_expect_eq(leak->growth.trend, XA_TREND_GROWING);
  cr_expect_float_eq(leak->growth.bytes_per_minute, 3000, 1e-6);
  cr_expect(leak->growth.error_per_minute == 0 && leak->bytes == 62000 && leak->age_s == 1024);
  cr_expect_eq(heap.stacks[1].growth.trend, XA_TREND_LEVELLED);
  cr_expect_eq(heap.stacks[2].growth.trend, XA_TREND_FLAT);
  cr_expect_null(heap.advice);
}

Test(leaks, each_shape_gets_its_trend) {
  static const struct {
    enum xa_trend trend;
    double bytes[9];
  } shapes[] = {
      {XA_TREND_GROWING, {1, 2, 3, 4, 5, 6, 7, 8, 9}},
      {XA_TREND_GROWING, {0, 0, 0, 0, 1, 2, 3, 4, 5}},
      {XA_TREND_GROWING, {0, 500, 501, 502, 503, 504, 505, 506, 507}},
      {XA_TREND_UNEVEN, {1, 1, 1, 1, 1, 1, 1, 1, 9}},
      {XA_TREND_UNEVEN, {2, 3, 4, 5, 1, 2, 3, 4, 5}},
      {XA_TREND_UNEVEN, {0, 10, 20, 30, 40, 50, 60, 62, 64}},
      {XA_TREND_LEVELLED, {1, 2, 3, 4, 5, 6, 7, 7, 7}},
      {XA_TREND_LEVELLED, {0, 500, 750, 875, 937, 969, 984, 990, 992}},
      {XA_TREND_FLAT, {5, 5, 5, 5, 5, 5, 5, 5, 5}},
      {XA_TREND_FLAT, {9, 8, 7, 6, 5, 4, 3, 2, 1}},
  };
  for (size_t i = 0; i < XA_LENGTH(shapes); i++) {
    struct xa_growth_point points[9];
    for (int j = 0; j < 9; j++) {
      points[j] = (struct xa_growth_point){.time_ns = j * XT_MINUTE, .bytes = shapes[i].bytes[j]};
    }
    enum xa_trend trend = xa_judge_growth(points, 9).trend;
    cr_expect_eq(trend, shapes[i].trend, "shape %zu is %s", i, xa_trend_name(trend));
  }
}

/* How many samples the agent would take of this many bytes of small blocks. */
static int64_t draw_samples(unsigned short seed[3], double bytes) {
  int64_t count = 0;
  while ((bytes += DISTANCE * log(1 - erand48(seed))) > 0) count++;
  return count;
}

static void put_samples(struct xa_profile *window, const char *stack, int64_t count, int age_s) {
  double weight = 1 / -expm1(-(double)BLOCK / DISTANCE);
  xt_put_live(window, stack, llround((double)count * weight * BLOCK),
              llround((double)count * weight), age_s);
}

Test(leaks, error_bars_cover_the_true_rate_and_churn_is_no_leak) {
  enum { TRIALS = 200, MINUTES = 16, RATE = 4 * MIB };
  unsigned short seed[3] = {1, 2, 3};
  for (int pid = 0; pid < TRIALS; pid++) {
    int64_t leaked[MINUTES];
    for (int minute = 0; minute < MINUTES; minute++) {
      struct xa_profile *window = snapshot(pid, minute, DISTANCE);
      leaked[minute] = draw_samples(seed, RATE);
      for (int born = 0; born <= minute; born++) {
        put_samples(window, "leak", leaked[born], (minute - born) * 60);
      }
      put_samples(window, "churn", draw_samples(seed, XA_MIN(minute + 1, 4) * 30.0 * MIB), 0);
      xt_feed(analysis, window);
    }
  }
  struct xa_heaps view = xa_view_leaks(analysis);
  cr_assert_eq(view.count, TRIALS);
  int found = 0;
  int covered = 0;
  double rates = 0;
  double errors = 0;
  for (size_t i = 0; i < view.count; i++) {
    const struct xa_leak *first = view.heaps[i].stacks;
    if (strcmp(first->site->function, "leak") != 0) continue;
    found += first->growth.trend == XA_TREND_GROWING;
    covered += fabs(first->growth.bytes_per_minute - RATE) <= first->growth.error_per_minute;
    rates += first->growth.bytes_per_minute;
    errors += first->growth.error_per_minute;
  }
  cr_expect_geq(found, TRIALS * 98 / 100, "found %d", found);
  cr_expect_geq(covered, TRIALS * 90 / 100, "covered %d", covered);
  cr_expect_float_eq(rates / TRIALS / RATE, 1, 0.03);
  cr_expect_lt(errors / TRIALS / RATE, 0.25, "120 samples give about 18%%");
}

Test(leaks, too_little_data_names_the_setting_that_helps) {
  for (int minute = 0; minute < 6; minute++) {
    if (minute == 3) {
      cr_expect_eq(worst_heap().stacks[0].growth.trend, XA_TREND_UNKNOWN);
      xt_expect_contains(worst_heap().advice, "PROFILING_UPLOAD_PERIOD");
    }
    struct xa_profile *window = snapshot(1, minute, DISTANCE);
    put_samples(window, "leak", minute + 1, 0);
    xt_feed(analysis, window);
  }
  cr_expect_eq(worst_heap().stacks[0].growth.trend, XA_TREND_UNCERTAIN);
  xt_expect_contains(worst_heap().advice, "PROFILING_ALLOCATION_SAMPLING_DISTANCE=32768");
}

Test(leaks, a_rise_that_is_not_steady_is_only_a_possible_leak) {
  for (int minute = 0; minute < 6; minute++) {
    struct xa_profile *window = snapshot(1, minute, 1);
    xt_put_live(window, "table", minute < 5 ? MIB : 4 * MIB, 1, 0);
    xt_feed(analysis, window);
  }
  struct xa_finding first = xa_view_findings(analysis).findings[0];
  cr_expect_str_eq(first.headline,
                   "Possible leak: table grew by 1.00 MiB a minute (± 0 B), but not steadily");
  cr_expect_not(first.is_problem);
}

Test(leaks, rss_that_grows_alone_is_remarked_on) {
  for (int minute = 0; minute < 5; minute++) {
    struct xa_profile *window = snapshot(1, minute, 1);
    xa_profile_add_comment(window, "rss_bytes=%d", (minute + 1) * 50 * MIB);
    xt_feed(analysis, window);
  }
  xt_expect_contains(worst_heap().advice, "RSS grew by 100 MiB");
}

Test(leaks, restarts_that_each_hold_more_are_no_leak) {
  for (int minute = 0; minute < 20; minute++) {
    struct xa_profile *window = snapshot(minute / 5, minute, 1);
    xt_put_live(window, "table", (minute / 5 + 1) * MIB, 1, 0);
    xt_feed(analysis, window);
  }
  cr_expect_eq(xa_view_leaks(analysis).count, 4);
  cr_expect_eq(worst_heap().stacks[0].growth.trend, XA_TREND_FLAT);
}

Test(leaks, tidying_up_at_exit_hides_nothing) {
  for (int minute = 0; minute < 7; minute++) {
    struct xa_profile *window = snapshot(1, minute, 1);
    if (minute < 6) xt_put_live(window, "sessions", (minute + 1) * MIB, 1, 0);
    if (minute == 6) xa_profile_add_comment(window, "exiting=true");
    xt_feed(analysis, window);
  }
  cr_assert_eq(worst_heap().stack_count, 1);
  cr_expect_eq(worst_heap().stacks[0].growth.trend, XA_TREND_GROWING);
  cr_expect(worst_heap().stacks[0].was_freed_at_exit && worst_heap().stacks[0].bytes == 6 * MIB);
  cr_expect_float_eq(worst_heap().stacks[0].growth.bytes_per_minute, MIB, 1e-3);
}

Test(leaks, a_week_in_any_order_keeps_the_rate_and_few_snapshots) {
  enum { WEEK = 7 * 24 * 60 };
  for (int i = 0; i < WEEK; i++) {
    int minute = i * 11 % WEEK;
    struct xa_profile *window = snapshot(1, minute, 1);
    xt_put_live(window, "leak", (minute + 1) * 100, 1, 0);
    xt_feed(analysis, window);
  }
  struct xa_heap heap = worst_heap();
  cr_expect(heap.point_count >= 48 && heap.point_count <= 96);
  cr_expect_eq(heap.stacks[0].bytes, WEEK * 100);
  cr_expect_float_eq(heap.stacks[0].growth.bytes_per_minute, 100, 1e-6);
  cr_expect_lt(xa_memory_used(), 8 * MIB);
}
