#include "tests/process/expect.h"

#define NOT_PROFILED "was not profiled: it was forked while"

/* Uploads, but not before the exit: each child would have to load libcurl. */
static struct xt_run *run_to_the_end(const char *const *args) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  return xt_run("loader", .args = args,
                .env = xt_join(XT_EVERYTHING_ON, XT_LIST(collector->setting, PATIENT_UPLOADS,
                                                         "PROFILING_UPLOAD_PERIOD=600")));
}

static void expect_parent_profiled(const char *const *args) {
  struct xt_run *run = run_to_the_end(args);
  expect_steps(xt_of_process(xt_profiles(run), run->pid), 10);
  cr_expect_eq(xt_count(run->err, "\n"), xt_count(run->err, NOT_PROFILED), "%s", run->err);
}

Test(fork_and_loader, a_child_that_inherits_the_lock_ends) {
  expect_parent_profiled(XT_LIST("fork_while_a_thread_lists_modules"));
}

Test(fork_and_loader, such_a_child_says_that_it_is_not_profiled) {
  /* With this delay there is no governor, which might hold up the fork as it does below. */
  struct xt_run *run = xt_run("loader", .args = XT_LIST("fork_while_listing_modules"),
                              .env = XT_LIST("PROFILING_START_DELAY=600"));
  cr_expect_eq(xt_count(run->err, NOT_PROFILED), 2, "%s", run->err);
}

Test(fork_and_loader, while_the_governor_waits_for_another_thread) {
  expect_parent_profiled(XT_LIST("fork_while_a_thread_lists_modules", "slowly"));
}

Test(fork_and_loader, while_the_governor_waits_for_the_forking_thread) {
  expect_parent_profiled(XT_LIST("fork_while_listing_modules", "slowly"));
}

Test(fork_and_loader, in_the_middle_of_dlopen_and_dlclose) {
  expect_parent_profiled(XT_LIST("fork_while_a_thread_loads"));
}

Test(fork_and_loader, a_constructor_can_finish_while_fork_waits_for_the_exporter) {
  struct xt_run *run = run_to_the_end(
      XT_LIST("fork_while_a_constructor_holds_up_the_exporter", xt_path("libcalls_back.so")));
  cr_expect_str_eq(run->err, "");
}
