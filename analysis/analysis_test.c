#include <string.h>

#include "analysis/json.h"
#include "analysis/testing/sketch.h"
#include "analysis/views/units.h"
#include "base/memory.h"

static struct xa_analysis *analysis;

static void start(struct xa_analysis_options options) {
  xa_analysis_free(analysis);
  analysis = xa_analysis_new(&options);
}

static void set_up(void) {
  start((struct xa_analysis_options){0});
}

static void tear_down(void) {
  xa_analysis_free(analysis);
}

TestSuite(analysis, .init = set_up, .fini = tear_down);

static struct xa_function_table table_of(const char *type) {
  return xa_view_functions(analysis, xa_analysis_type(analysis, type), XA_BY_SELF);
}

static struct xa_function_summary row_of(const char *type, const char *function) {
  struct xa_function_table table = table_of(type);
  for (size_t i = 0; i < table.count; i++) {
    if (strcmp(table.functions[i].function, function) == 0) return table.functions[i];
  }
  cr_assert_fail("no row for %s", function);
  return (struct xa_function_summary){0};
}

static void feed_one(int pid, int minute, const char *type, int64_t value) {
  struct xa_profile *window = xt_sketch(pid, minute);
  xt_put(window, type, "main;work", value);
  xt_feed(analysis, window);
}

Test(analysis, recursion_counts_once_in_a_total) {
  struct xa_profile *window = xt_sketch(1, 0);
  xt_put(window, "wall-time", "main;walk", 10);
  xt_put(window, "wall-time", "main;walk;walk", 20);
  xt_put(window, "wall-time", "main;walk;visit;walk;leaf", 40);
  xt_feed(analysis, window);
  cr_expect_eq(table_of(NULL).total, 70);
  cr_expect_eq(row_of(NULL, "walk").self, 30);
  cr_expect_eq(row_of(NULL, "walk").total, 70);
  cr_expect_str_eq(table_of(NULL).functions[0].function, "leaf");

  struct xa_callers callers = xa_view_callers(analysis, xa_analysis_type(analysis, NULL), "walk");
  cr_assert_eq(callers.count, 1);
  cr_expect_str_eq(callers.callers[0].function, "main");
  cr_expect_eq(callers.callers[0].value, 70);

  struct xa_stack_tree tree = xa_view_tree(analysis, xa_analysis_type(analysis, NULL));
  cr_assert_eq(tree.count, 7);
  cr_expect(tree.nodes[0].total == 70 && tree.nodes[2].self == 10 && tree.nodes[6].self == 40);
}

Test(analysis, time_per_call_is_over_timed_calls_alone) {
  struct xa_profile *window = xt_sketch(1, 0);
  xt_put(window, "calls", "main;parse", 10);
  xt_put(window, "wall-time", "main;parse", 600);
  xt_put(window, "wall-time", "main;parse;lex", 400);
  xt_put(window, "calls", "parse", 990, "mode=counted");
  xt_put(window, "calls", "hash", 5000, "mode=counted");
  xt_put(window, "calls", "spin", 7, "mode=estimated");
  xt_feed(analysis, window);
  struct xa_function_summary parse = row_of(NULL, "parse");
  cr_expect(parse.calls == 1000 && parse.timed_calls == 10 && parse.mode == XA_CALLS_MIXED);
  cr_expect_eq(parse.per_call_ns, 100);
  struct xa_function_summary hash = row_of(NULL, "hash");
  cr_expect(hash.calls == 5000 && hash.mode == XA_CALLS_COUNTED && hash.per_call_ns == -1);
  cr_expect_eq(row_of(NULL, "spin").mode, XA_CALLS_ESTIMATED);
}

Test(analysis, the_live_heap_is_the_last_snapshot_of_each_process) {
  feed_one(1, 2, "heap-live-size", 300);
  feed_one(1, 0, "heap-live-size", 9000);
  feed_one(2, 1, "heap-live-size", 40);
  cr_expect_eq(table_of("heap-live-size").total, 340);
  xt_feed(analysis, xt_sketch(1, 3));
  cr_expect_eq(table_of("heap-live-size").total, 40, "an empty snapshot replaces a full one");
}

Test(analysis, a_window_read_twice_counts_once) {
  feed_one(1, 0, "calls", 5);
  feed_one(1, 0, "calls", 5);
  feed_one(2, 0, "calls", 5);
  cr_expect_eq(table_of("calls").total, 10);
  cr_expect_eq(xa_analysis_summary(analysis).duplicate_count, 1);
}

static int64_t calls_with(struct xa_analysis_options options) {
  start(options);
  for (int minute = 0; minute < 3; minute++) {
    feed_one(1, minute, "calls", 1 << minute);
    feed_one(2, minute, "calls", 8 << minute);
  }
  return table_of("calls").total;
}

Test(analysis, filters_choose_windows) {
  cr_expect_eq(calls_with((struct xa_analysis_options){.service = "shop"}), 63);
  cr_expect_eq(calls_with((struct xa_analysis_options){.service = "bank"}), 0);
  cr_expect_eq(calls_with((struct xa_analysis_options){.process = "2"}), 56);
  cr_expect_eq(calls_with((struct xa_analysis_options){.process = "run-1"}), 7);
  cr_expect_eq(
      calls_with((struct xa_analysis_options){.from_ns = XT_FIRST_WINDOW_NS + XT_MINUTE,
                                              .to_ns = XT_FIRST_WINDOW_NS + 2 * XT_MINUTE}),
      18);
}

Test(analysis, labels_need_every_key_and_any_value) {
  const struct xa_label_filter labels[] = {{"path", "/a"}, {"path", "/b"}, {"user", "x"}};
  start((struct xa_analysis_options){.labels = labels, .label_count = 3});
  struct xa_profile *window = xt_sketch(1, 0);
  xt_put(window, "calls", "f", 1, "path=/a", "user=x");
  xt_put(window, "calls", "f", 2, "path=/b", "user=x");
  xt_put(window, "calls", "f", 4, "path=/c", "user=x");
  xt_put(window, "calls", "f", 8, "path=/a");
  xt_put(window, "calls", "f", 16, "mode=counted");
  xt_feed(analysis, window);
  cr_expect_eq(row_of("calls", "f").calls, 3);
  cr_expect_eq(row_of("calls", "f").mode, XA_CALLS_ESTIMATED, "counted calls have no labels");
}

Test(analysis, percentiles_are_by_nearest_rank_over_all_windows) {
  start((struct xa_analysis_options){.focus = "f"});
  const int64_t buckets[][2] = {{100, 5000}, {200, 4000}, {400, 900}, {800, 90}, {1600, 9}};
  for (int i = 0; i < 5; i++) {
    struct xa_profile *window = xt_sketch(1, i);
    xt_put_latency(window, "f", buckets[i][0], buckets[i][1]);
    if (i == 4) {
      xt_put_latency(window, "f", 20500000, 1);
      xt_put(window, "slow-calls", "f", 20123456);
    }
    xt_feed(analysis, window);
  }
  struct xa_latency f = xa_view_latency(analysis, "f");
  cr_expect_eq(f.count, 10000);
  cr_expect(f.p50_ns == 100 && f.p90_ns == 200 && f.p99_ns == 400 && f.p999_ns == 800);
  cr_expect_eq(f.max_ns, 20123456, "the slow call gives the exact maximum");
  struct xa_latency_history history = xa_view_latency_history(analysis);
  cr_assert_eq(history.count, 5);
  cr_expect_eq(history.points[2].latency.p50_ns, 400);
}

Test(analysis, too_many_stacks_lose_their_callers_but_not_their_values) {
  start((struct xa_analysis_options){.stack_memory = 4096});
  struct xa_profile *window = xt_sketch(1, 0);
  for (int i = 0; i < 1000; i++) xt_put(window, "wall-time", xt_format("main;f%d;leaf", i), 1);
  xt_feed(analysis, window);
  cr_expect_eq(row_of(NULL, "leaf").self, 1000);
  cr_expect_gt(row_of(NULL, "[other callers]").total, 900);
  struct xa_findings findings = xa_view_findings(analysis);
  xt_expect_contains(findings.findings[findings.count - 1].headline, "too many stacks");
}

Test(analysis, health_adds_losses_and_sees_gaps) {
  for (int minute = 0; minute <= 3; minute += 3) {
    struct xa_profile *window = xt_sketch(1, minute);
    xa_profile_add_comment(window, "overhead_percent=%d.5", minute);
    xa_profile_add_comment(window, "functions_timed=%d", 10 + minute);
    xa_profile_add_comment(window, "lost_stacks=4");
    xa_profile_add_comment(window, "lost_profiles=0");
    xt_feed(analysis, window);
  }
  struct xa_health health = xa_view_health(analysis);
  cr_expect_float_eq(health.overhead_percent, 2, 1e-9);
  cr_expect(health.functions_timed == 13 && health.missing_windows == 2);
  cr_assert_eq(health.loss_count, 1);
  cr_expect(strcmp(health.losses[0].kind, "stacks") == 0 && health.losses[0].count == 8);
}

Test(analysis, running_out_of_memory_is_never_a_wrong_answer) {
  size_t whole = 0;
  size_t failed = 0;
  for (size_t room = 0; room < 1 << 20; room += 4096) {
    set_up();
    struct xa_profile *window = xt_sketch(1, 0);
    xt_put(window, "calls", "main;work", 5);
    xt_put_slow_call(window, "main;work", 1, 0, XA_SECOND);
    xt_put_live(window, "main;work", 100, 1, 0);
    xa_memory_set_limit(xa_memory_used() + room);
    xa_analysis_add(analysis, window, NULL);
    int64_t calls = table_of("calls").total;
    xa_view_findings(analysis);
    xa_memory_set_limit(SIZE_MAX);
    xa_profile_free(window);
    cr_assert(xa_analysis_failed(analysis) || calls == 5);
    *(xa_analysis_failed(analysis) ? &failed : &whole) += 1;
  }
  cr_expect(whole > 0 && failed > 0);
}

Test(analysis, units_round_into_the_next_one) {
  cr_expect_str_eq(xa_format_duration(999.6).text, "1.00 us");
  cr_expect_str_eq(xa_format_duration(20149999).text, "20.1 ms");
  cr_expect_str_eq(xa_format_duration(9.996e9).text, "10.0 s");
  cr_expect_str_eq(xa_format_duration(7.2e12).text, "2.00 h");
  cr_expect_str_eq(xa_format_bytes(1023).text, "1023 B");
  cr_expect_str_eq(xa_format_bytes(-1536).text, "-1.50 KiB");
  cr_expect_str_eq(xa_format_count(-123456).text, "-123,456");
  cr_expect_str_eq(xa_format_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
}
