/* A real interpreter: thousands of sleds, and errors thrown by longjmp. */
#include "tests/support/support.h"

static struct xt_run *run_duktape(const char *setting) {
  return xt_run("bench/programs/duktape", .args = XT_LIST("1"),
                .env = XT_LIST(setting, "PROFILING_HEAP_LIVE_ENABLED=true"));
}

Test(duktape, computes_and_counts_the_same_whether_timed_or_governed) {
  struct xt_run *plain = run_duktape("PROFILING_ENABLED=false");
  struct xt_run *timed = run_duktape("PROFILING_OVERHEAD_BUDGET=off");
  struct xt_run *governed = run_duktape("PROFILING_OVERHEAD_BUDGET=0.1");
  cr_expect_str_eq(timed->out, plain->out);
  cr_expect_str_eq(governed->out, plain->out);

  struct xt_profiles *all = xt_profiles(timed), *some = xt_profiles(governed);
  cr_expect_eq(xt_losses(all) + xt_losses(some), 0, "%s", xt_dump(all, "calls"));
  xt_expect_at_least(some, 1, "calls", .label = "mode=counted");

  /* Other counts vary with the seed of its hash tables, which it takes from an address. */
  int64_t calls = xt_sum(all, "calls", .function = "duk__handle_call_raw");
  cr_expect_gt(calls, 100);
  xt_expect_sum(all, calls, "calls", .glob = "main;*;duk__handle_call_raw");
  xt_expect_sum(some, calls, "calls", .function = "duk__handle_call_raw");
}
