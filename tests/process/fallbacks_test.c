#include "tests/process/expect.h"

static void expect_unharmed_without(const char *names) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_expect_unharmed("fallbacks", .args = XT_LIST("use_a_pipe_and_end_without_main"),
                     .env = XT_LIST(collector->setting, xt_format("LACKS=%s", names)));
  expect_steps(xt_collected(collector), 20);
}

Test(fallbacks, without_close_range) {
  expect_unharmed_without("close_range");
}

Test(fallbacks, without_a_descriptor_table_of_its_own) {
  expect_unharmed_without("close_range unshare");
}

Test(fallbacks, without_glibcs_count_of_threads) {
  expect_unharmed_without("__nptl_nthreads");
}

Test(fallbacks, a_thread_that_is_refused_once_is_started_later_in_silence) {
  struct xt_run *run =
      xt_expect_unharmed("fallbacks", .args = XT_LIST("refuse_a_childs_exporter_once"));
  expect_steps(xt_profiles(run), 10);
}
