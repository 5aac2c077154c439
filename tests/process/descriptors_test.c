#include "tests/process/expect.h"

Test(descriptors, the_host_closes_them_all_during_an_upload) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .hang = true);
  struct xt_run *run =
      start_driven("descriptors", "close_all_and_open_files", collector->setting, PATIENT_UPLOADS);
  xt_request(collector, 0);
  xt_send(run, "\n");
  xt_wait_for_output(run, "reopened");
  /* The upload fails, and the warning must not go to what is now descriptor 2. */
  xt_collector_release(collector);
  xt_request(collector, 1);
  xt_send(run, "\n");
  xt_succeeded(xt_wait(run));
  expect_steps(xt_collected(collector), 10);
}

Test(descriptors, a_pipe_ends_when_the_host_closes_it) {
  xt_expect_unharmed("descriptors", .args = XT_LIST("close_a_pipe"));
}

Test(descriptors, logging_to_a_closed_pipe_raises_no_signal) {
  xt_skip_if_emulated("it uses exec");
  struct xt_run *run =
      xt_expect_unharmed("descriptors", .args = XT_LIST("stderr_without_a_reader"));
  expect_steps(xt_profiles(run), 10);
}

Test(descriptors, logging_to_a_full_pipe_does_not_block) {
  xt_skip_if_emulated("it uses exec");
  struct xt_run *run = xt_expect_unharmed("descriptors", .args = XT_LIST("stderr_full"));
  expect_steps(xt_profiles(run), 10);
  cr_expect_gt(xt_comment_sum(xt_profiles(run), XA_KEY_LOST_PREFIX "log_lines"), 0);
}
