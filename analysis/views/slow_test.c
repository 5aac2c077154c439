#include "analysis/views/slow.h"

#include "analysis/testing/sketch.h"

#define MS XA_MILLISECOND

static struct xa_analysis *analysis;
static struct xa_profile *window;

/* A server whose requests usually take 50 us. */
static void set_up(void) {
  analysis = xa_analysis_new(NULL);
  window = xt_sketch(1, 0);
  xt_put_latency(window, "handle", 50000, 10000);
}

static void tear_down(void) {
  xa_analysis_free(analysis);
}

TestSuite(slow, .init = set_up, .fini = tear_down);

/* The functions to blame, in order, with a ! on each stall. */
static const char *ranking(void) {
  xt_feed(analysis, window);
  struct xa_slow_calls view = xa_view_slow_calls(analysis);
  const char *text = "";
  for (size_t i = 0; i < view.count; i++) {
    text = xt_format("%s%s%s%s", text, i ? " " : "", view.functions[i].latency.function,
                     view.functions[i].is_stall ? "!" : "");
  }
  return text;
}

static void put_stalled_request(int64_t start_ns, int64_t stall_ns) {
  xt_put_slow_call(window, "loop;handle", 7, start_ns, stall_ns + 40000);
  xt_put_slow_call(window, "loop;handle;save", 7, start_ns + 10000, stall_ns + 20000);
  xt_put_slow_call(window, "loop;handle;save;sync", 7, start_ns + 20000, stall_ns);
}

Test(slow, the_innermost_call_is_blamed_though_it_is_always_slow) {
  put_stalled_request(0, 20 * MS);
  cr_assert_str_eq(ranking(), "sync!");
  const struct xa_slow_call *call = xa_view_slow_calls(analysis).functions[0].example;
  cr_expect(call->duration_ns == 20 * MS && call->thread_id == 7 && call->stack->depth == 4);
  cr_expect_str_eq(call->victim.function, "handle");
  cr_expect_eq(call->victim.p99_ns, 50000);
  cr_expect_str_eq(call->thread_name, "worker");
  cr_expect_str_eq(call->span_id, "77");
}

Test(slow, a_stall_comes_before_threads_that_only_wait) {
  xt_put_slow_call(window, "main", 1, 0, 59000 * MS);
  for (int i = 0; i < 4; i++) xt_put_slow_call(window, "timer;poll", 2, i * 1000 * MS, 900 * MS);
  put_stalled_request(5 * MS, 20 * MS);
  cr_expect_str_eq(ranking(), "sync! main poll");
}

Test(slow, a_caller_that_is_slow_by_itself_keeps_the_blame) {
  xt_put_slow_call(window, "loop;handle", 7, 0, 30 * MS);
  xt_put_slow_call(window, "loop;handle;save", 7, MS, 2 * MS);
  cr_expect_str_eq(ranking(), "handle! save");
}

Test(slow, several_inner_calls_add_up) {
  xt_put_slow_call(window, "loop;handle", 7, 0, 30 * MS);
  for (int i = 0; i < 3; i++) xt_put_slow_call(window, "loop;handle;query", 7, i * 10 * MS, 9 * MS);
  cr_expect_str_eq(ranking(), "query!");
}

Test(slow, calls_on_other_threads_or_at_other_times_excuse_nothing) {
  xt_put_slow_call(window, "loop;handle", 7, 0, 30 * MS);
  xt_put_slow_call(window, "loop;handle;save", 8, MS, 28 * MS);
  xt_put_slow_call(window, "loop;handle;save", 7, 100 * MS, 28 * MS);
  cr_expect_str_eq(ranking(), "handle! save");
}

Test(slow, a_stall_that_the_agent_dropped_still_excuses_its_caller) {
  put_stalled_request(0, 20 * MS + 5000);
  xt_put_slow_call(window, "loop;handle", 7, 100 * MS, 20 * MS + 90000);
  xt_put_latency(window, "save", 20 * MS, 1);
  xt_put_latency(window, "sync", 20 * MS, 1);
  cr_expect_str_eq(ranking(), "sync!");
}

Test(slow, recursion_is_blamed_once) {
  xt_put_latency(window, "walk", 1000, 1000);
  xt_put_slow_call(window, "walk", 7, 0, 20 * MS);
  xt_put_slow_call(window, "walk;walk", 7, 0, 20 * MS);
  xt_put_slow_call(window, "walk;walk;walk", 7, 0, 20 * MS);
  cr_assert_str_eq(ranking(), "walk!");
  struct xa_slow_function walk = xa_view_slow_calls(analysis).functions[0];
  cr_expect(walk.blamed_count == 1 && walk.example->stack->depth == 3);
}

Test(slow, a_stall_that_recurs_beats_a_single_longer_one) {
  for (int i = 0; i < 7; i++) put_stalled_request(i * 100 * MS, (20 + i) * MS);
  xt_put_slow_call(window, "loop;handle", 9, 0, 45 * MS);
  cr_assert_str_eq(ranking(), "sync! handle!");
  struct xa_slow_function sync = xa_view_slow_calls(analysis).functions[0];
  cr_assert(sync.blamed_count == 7 && sync.call_count == 5);
  cr_expect(sync.calls[0].duration_ns == 26 * MS && sync.calls[4].duration_ns == 22 * MS);
}
