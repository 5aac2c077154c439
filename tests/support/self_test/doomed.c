/* Cases that must fail. failures_test.c runs each, and checks that it does and says why. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/support/self_test/sample_profiles.h"
#include "tests/support/support.h"

Test(doomed, bad_status) {
  xt_run("sh", .args = XT_LIST("-c", "echo last words >&2; exit 3"));
}

Test(doomed, missing_program) {
  xt_try("no-such-program");
}

Test(doomed, time_limit) {
  xt_try("sleep", .args = XT_LIST("1000"), .time_limit_ns = 50 * XA_MILLISECOND);
}

Test(doomed, output_never_comes) {
  xt_wait_for_output(xt_start("true"), "ready");
}

Test(doomed, no_destination) {
  xt_run("true", .env = XT_LIST("PROFILING_OUTPUT_DIR"));
}

Test(doomed, no_profile) {
  xt_profiles(xt_run("true"));
}

Test(doomed, corrupt_profile) {
  xt_profiles(xt_run("sh", .args = XT_LIST("-c", "echo junk >$PROFILING_OUTPUT_DIR/a.pb.gz")));
}

Test(doomed, wrong_sum) {
  xt_expect_sum(sample_profiles(), 4, "calls", .stack = "main;parse");
}

Test(doomed, missing_type) {
  xt_expect_sum(sample_profiles(), 0, "cals");
}

static void compare_shell(const char *script) {
  xt_expect_unharmed("sh", .args = XT_LIST("-c", script), .preload = true,
                     .env = XT_LIST("PROFILING_ENABLED=0"));
}

Test(doomed, changed_stdout) {
  compare_shell("echo $PROFILING_ENABLED");
}

Test(doomed, changed_stderr) {
  compare_shell("echo $PROFILING_ENABLED >&2");
}

Test(doomed, changed_status) {
  compare_shell("[ $PROFILING_ENABLED = false ]");
}

Test(doomed, fails_either_way) {
  compare_shell("exit 1");
}

Test(doomed, compared_without_agent) {
  xt_expect_unharmed("true");
}

Test(doomed, crash_at_exit) {
  atexit(abort);
}

Test(doomed, crash_in_teardown, .fini = abort) {}

Test(doomed, crash_in_setup, .init = abort) {}

Test(doomed, crash_with_a_grandchild) {
  struct xt_run *run = xt_run("sh", .args = XT_LIST("-c", "sleep 1000 & echo $!"));
  cr_log_error("grandchild %s", run->out);
  abort();
}

Test(doomed, skip) {
  cr_skip_test("for a reason");
}

/* The rest fail only under a sanitizer. */

static void *volatile shared;

static void *overwrite(void *value) {
  shared = value;
  return NULL;
}

Test(doomed, leak) {
  for (int i = 0; i < 100; i++) overwrite(malloc(64));
}

Test(doomed, overflow) {
  volatile int number = INT_MAX;
  number = number + 1;
}

Test(doomed, race) {
  pthread_t thread;
  pthread_create(&thread, NULL, overwrite, NULL);
  for (int i = 0; i < 20; i++) {
    shared = NULL;
    xt_sleep_ms(1);
  }
  pthread_join(thread, NULL);
}
