/* A library that started before the agent has older threads and fork handlers. */
#include "tests/process/expect.h"

/* Preloaded, the agent is the last library to start. It cannot see past the program's `free`. */
#define PLAY(...)                                               \
  xt_expect_unharmed(                                           \
      "younger", .args = XT_LIST(__VA_ARGS__), .preload = true, \
      .env = XT_LIST("PROFILING_ALLOCATION_ENABLED=false", "PROFILING_HEAP_LIVE_ENABLED=false"))

static void expect_calls(struct xt_run *run, int64_t count) {
  xt_expect_sum(xt_profiles(run), count, XA_TYPE_CALLS, .function = "step");
}

Test(elder, a_thread_may_be_first_seen_after_its_destructors) {
  expect_calls(PLAY("first_call_after_the_destructors"), 10);
}

/* The one call that comes before the agent's own handler is lost with the parent's. */
Test(elder, its_fork_handler_may_start_a_thread) {
  expect_calls(PLAY("thread_from_a_fork_handler"), 10);
}

Test(elder, a_plugin_may_be_opened_under_a_lock_that_a_fork_waits_for) {
  expect_calls(PLAY("open_during_a_fork", xt_path("liblinked_plugin.so")), 10);
}

Test(elder, the_agent_may_be_paused_under_a_lock_that_a_fork_waits_for) {
  expect_calls(PLAY("pause_during_a_fork"), 10);
}
