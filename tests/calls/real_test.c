/* Two real programs give their usual output, and profiles that make sense. */
#include "tests/calls/common.h"

#define DUKTAPE "bench/programs/duktape"
#define JSON "bench/programs/json"
#define TOTAL_ORDER                                                                              \
  "total_order(std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > " \
  "const&)"

/* Some of its counts vary from run to run, with addresses. These do not. */
Test(duktape, counts_the_same_timed_and_counted) {
  const char *const *rounds = XT_LIST(xt_emulated() ? "1" : "20");
  struct xt_run *run = xt_expect_unharmed(DUKTAPE, .args = rounds,
                                          .env = XT_LIST("PROFILING_ALLOCATION_SAMPLING_DISTANCE"));
  struct xt_profiles *timed = xt_profiles(run);
  struct xt_run *governed = xt_run(DUKTAPE, .args = rounds);
  struct xt_profiles *counted = xt_profiles(governed);
  xt_expect_contains(run->out, "checksum ");
  cr_expect_str_eq(governed->out, run->out);

  const char *names[] = {"duk_err_longjmp", "duk_js_compare_helper", "duk__getvar_helper"};
  for (size_t i = 0; i < XA_LENGTH(names); i++) {
    int64_t calls = xt_sum(timed, "calls", .function = names[i]);
    cr_expect_gt(calls, 0, "%s", names[i]);
    expect_exact_calls(counted, calls, names[i]);
  }
  xt_expect_sum(timed, xt_sum(timed, "calls"), "calls", .glob = "main*");
  xt_expect_at_least(counted, 1, "calls", .label = "mode=counted");
  xt_expect_between(counted, 1, governed->elapsed_ns, "wall-time");
  expect_only_stack(counted, 1, "duk_create_heap", "main");
  cr_expect_eq(xt_losses(timed) + xt_losses(counted), 0);
}

Test(json, threads_that_throw) {
  xt_skip_if_emulated("it is built only for this machine");
  const char *const *args = XT_LIST("200", "3");
  struct xt_run *run = xt_expect_unharmed(JSON, .args = args,
                                          .env = XT_LIST("PROFILING_ALLOCATION_SAMPLING_DISTANCE"));
  struct xt_profiles *timed = xt_profiles(run);
  xt_expect_sum(timed, 600, "calls", .suffix = "handle_order(long);" TOTAL_ORDER);
  xt_expect_sum(timed, 0, "calls", .glob = "*handle_order*handle_order*");
  xt_expect_sum(timed, 600, "latency-samples", .stack = "handle_order(long)");
  xt_expect_sum(timed, 540, "latency-samples", .stack = TOTAL_ORDER);
  cr_expect_eq(xt_sum(timed, "calls"),
               xt_sum(timed, "latency-samples") + xt_comment_sum(timed, "abandoned_calls"));

  struct xt_run *governed = xt_run(JSON, .args = args);
  struct xt_profiles *counted = xt_profiles(governed);
  cr_expect_str_eq(governed->out, run->out);
  xt_expect_sum(counted, xt_sum(timed, "calls"), "calls");
  xt_expect_at_least(counted, 1, "calls", .label = "mode=counted");
  xt_expect_sum(counted, 600, "latency-samples", .stack = "handle_order(long)");
  cr_expect_eq(xt_losses(timed) + xt_losses(counted), 0);
}
