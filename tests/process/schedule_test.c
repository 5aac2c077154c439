/* When the agent's threads start and wake, and what each window says of itself. */
#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "tests/process/expect.h"

Test(schedule, disabled_it_starts_no_thread_and_writes_nothing) {
  struct xt_run *run = xt_run("schedule", .args = XT_LIST("report_threads"),
                              .env = XT_LIST("PROFILING_ENABLED=false"));
  cr_expect_str_eq(run->out, "threads: 1\n");
  cr_expect_eq(xt_profiles_in(run->output_dir)->count, 0);
}

Test(schedule, during_the_delay_it_has_no_thread) {
  struct xt_run *run = xt_expect_unharmed("schedule", .args = XT_LIST("report_threads"),
                                          .env = XT_LIST("PROFILING_START_DELAY=600"));
  cr_expect_str_eq(run->out, "threads: 1\n");
  cr_expect_eq(xt_profiles_in(run->output_dir)->count, 0);
}

Test(schedule, an_allocation_ends_the_delay) {
  struct xt_run *run = xt_run("schedule", .args = XT_LIST("allocate_through_the_delay"),
                              .env = xt_join(XT_EVERYTHING_ON, XT_LIST("PROFILING_START_DELAY=1")));
  cr_expect_geq(run->elapsed_ns, XA_SECOND);
  expect_steps(xt_profiles(run), 10);
}

Test(schedule, among_threads_the_delay_ends_by_itself) {
  struct xt_run *run =
      start_driven("schedule", "create_a_thread_and_wait", "PROFILING_START_DELAY=200ms");
  xt_wait_for_profiles(run, 1);
}

Test(schedule, a_delay_that_nothing_ended_is_reported) {
  struct xt_run *run = xt_run("schedule", .args = XT_LIST("sleep_through_the_delay"),
                              .env = XT_LIST("PROFILING_START_DELAY=600ms"));
  xt_expect_contains(run->err, "after PROFILING_START_DELAY");
}

Test(schedule, an_idle_process_is_woken_once_a_second) {
  xt_run("schedule", .args = XT_LIST("idle_until_quiet"), .time_limit_ns = 20 * XA_SECOND);
}

Test(schedule, its_threads_take_no_signal) {
  xt_expect_unharmed("schedule", .args = XT_LIST("wait_for_signals"));
}

Test(schedule, windows_keep_coming_while_an_upload_hangs) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .hang = true);
  struct xt_run *run = start_driven("schedule", "await_line", collector->setting, PATIENT_UPLOADS);
  xt_wait_for_profiles(run, 5);
  cr_expect_leq(xt_request_count(collector), 1);
}

Test(schedule, windows_follow_each_other_and_name_their_process) {
  struct xt_run *run =
      start_driven("schedule", "await_line", "DD_SERVICE=shop", "DD_ENV=test", "DD_VERSION=7");
  xt_wait_for_profiles(run, 3);
  xt_send(run, "\n");
  struct xt_profiles *all = xt_profiles(xt_succeeded(xt_wait(run)));
  for (size_t i = 0; i < all->count; i++) {
    struct xt_profiles *window = xt_window(all, i);
    cr_expect_eq(atoi(xt_comment(window, XA_KEY_PROFILE_SEQ)), (int)i);
    cr_expect_eq(atoi(xt_comment(window, XA_KEY_PROCESS_ID)), run->pid);
    cr_expect_str_eq(xt_comment(window, XA_KEY_RUNTIME_ID), xt_comment(all, XA_KEY_RUNTIME_ID));
    cr_expect_gt(atoll(xt_comment(window, XA_KEY_RSS)), 0);
    cr_expect_gt(atoll(xt_comment(window, XA_KEY_AGENT_MEMORY)), 0);
    cr_expect_eq(xt_comment_sum(window, XA_KEY_EXITING), i == all->count - 1);
    if (i == 0) continue;
    const struct xa_profile *previous = all->windows[i - 1];
    int64_t gap_ns = all->windows[i]->time_ns - (previous->time_ns + previous->duration_ns);
    cr_expect_lt(llabs(gap_ns), 50 * XA_MILLISECOND);
  }
  cr_expect_geq(all->windows[0]->duration_ns, 100 * XA_MILLISECOND);
  cr_expect_eq(strlen(xt_comment(all, XA_KEY_RUNTIME_ID)), 36);
  cr_expect_str_eq(xt_comment(all, XA_KEY_SERVICE), "shop");
  cr_expect_str_eq(xt_comment(all, XA_KEY_ENV), "test");
  cr_expect_str_eq(xt_comment(all, XA_KEY_VERSION), "7");
  cr_expect_str_eq(xt_comment(all, XA_KEY_AGENT_VERSION), XA_VERSION);
  cr_expect_gt(xt_comment_sum(all, XA_KEY_AGENT_CPU), 0);
}
