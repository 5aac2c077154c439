/* The example shop under `run`: the real agent's profiles must give away both planted faults. */
#include <signal.h>

#include "tests/cli/cli.h"

#define SHOP "examples/service/shop"

Test(example, the_stall_and_the_leak_are_named) {
  struct xt_run *run = xt_start(
      XRAY_AGENT,
      .args = XT_LIST("run", "--period", "200ms", xt_path(SHOP), "--port", "0", "--load", "8000"),
      .env = XT_LIST("PROFILING_ALLOCATION_SAMPLING_DISTANCE=8KiB",
                     "PROFILING_FUNCTIONS_TIMED=handle_request,rotate_journal"));
  /* By work done, not by time: six stalls come long after the cache is full. */
  size_t windows = 12;
  while (xt_sum(xt_wait_for_profiles(run, windows), "calls", .function = "rotate_journal") < 6) {
    windows += 2;
  }
  xt_succeeded(xt_stop(run, SIGTERM));
  /* "Leak", or "Possible leak" if a busy machine made the load uneven. */
  xt_expect_contains(run->err, "eak: print_receipt gr");
  const char *folder = run->output_dir;

  json_t *stacks = at(json_of(cli("leaks", "--json", folder)), "heaps.0.stacks");
  cr_expect_str_eq(text_at(stacks, "0.function"), "print_receipt");
  json_t *cache = element(stacks, "function", "cache_page");
  cr_expect_str_neq(text_at(cache, "trend"), "growing");
  cr_expect_gt(number_at(cache, "bytes"), number_at(stacks, "0.bytes"));

  /* On a busy machine other calls stall too, so its rank is not asserted. */
  json_t *slow = json_of(cli("slow", "--json", "--label", "endpoint=/checkout", folder));
  json_t *stall = element(at(slow, "functions"), "function", "rotate_journal");
  cr_expect_geq(number_at(stall, "calls.0.duration_ns"), 20 * XA_MILLISECOND);
  cr_expect_str_eq(text_at(stall, "calls.0.thread_name"), "shop-worker");
  cr_expect_gt(strtol(text_at(stall, "calls.0.span_id"), NULL, 10), 0);

  json_t *top = json_of(cli("top", "--json", "--function", "handle_request", folder));
  cr_expect_eq(number_at(top, "functions.0.calls"), strtol(strchr(run->out, '\n'), NULL, 10),
               "every request that the customers counted");
}
