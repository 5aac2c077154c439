#include "base/version.h"
#include "tests/support/support.h"

/* Only a flush or the exit closes a window. */
static struct xt_run *run_client(const char *scenario, const char *const *env) {
  const char *const *usual = xt_join(XT_EVERYTHING_ON, XT_LIST("PROFILING_UPLOAD_PERIOD=600"));
  return xt_run("client", .args = XT_LIST(scenario), .env = xt_join(usual, env));
}

#define expect_steps(profiles, count, ...) \
  xt_expect_sum(profiles, count, XA_TYPE_CALLS, .function = "step", __VA_ARGS__)

Test(api, every_call_is_safe_when_the_agent_is_off) {
  const char *const *off = XT_LIST("PROFILING_ENABLED=false");
  cr_expect_str_eq(run_client("flush", off)->out, XA_VERSION "\nEOPNOTSUPP\nEOPNOTSUPP\n");
  for (const char *const *name = XT_LIST("pause_and_resume", "labels", "span", "thread_names");
       *name; name++) {
    struct xt_run *run = run_client(*name, off);
    cr_expect_str_eq(run->err, "");
    cr_expect_eq(xt_profiles_in(run->output_dir)->count, 0);
  }
}

Test(api, flush_returns_once_the_window_has_arrived) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .delay_ms = 100);
  struct xt_run *run =
      run_client("flush", XT_LIST(collector->setting, "PROFILING_UPLOAD_TIMEOUT=80"));
  cr_expect_str_eq(run->out, XA_VERSION "\n0\n0\n");
  cr_expect_str_eq(run->err, "");
  struct xt_profiles *profiles = xt_collected(collector);
  cr_assert_eq(profiles->count, 2);
  expect_steps(xt_window(profiles, 0), 1);
  expect_steps(xt_window(profiles, 1), 20);
}

Test(api, flush_reports_a_failure_and_the_next_one_retries) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 503);
  struct xt_run *run =
      run_client("flush", XT_LIST(collector->setting, "PROFILING_UPLOAD_TIMEOUT=80"));
  cr_expect_str_eq(run->out, XA_VERSION "\nEIO\n0\n");
  expect_steps(xt_collected(collector), 21);
}

Test(api, flush_reports_a_file_that_was_not_written) {
  const char *file = xt_temp_file("not-a-folder", "");
  struct xt_run *run = run_client("flush", XT_LIST(xt_format("PROFILING_OUTPUT_DIR=%s", file)));
  cr_expect_str_eq(run->out, XA_VERSION "\nEIO\nEIO\n");
}

Test(api, flush_gives_up_after_the_upload_timeout) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .hang = true);
  struct xt_run *run =
      run_client("flush", XT_LIST(collector->setting, "PROFILING_UPLOAD_TIMEOUT=200ms"));
  xt_expect_contains(run->out, XA_VERSION "\nETIMEDOUT\n");
}

Test(api, a_pause_records_nothing_but_frees) {
  struct xt_profiles *profiles = xt_profiles(run_client("pause_and_resume", NULL));
  cr_assert_eq(profiles->count, 3);
  expect_steps(profiles, 21);
  xt_expect_sum(profiles, 21, XA_TYPE_ALLOC_SAMPLES, .under = "step");
  xt_expect_sum(xt_window(profiles, 0), 1000, XA_TYPE_HEAP_LIVE_SIZE, .under = "keep");
  xt_expect_sum(xt_window(profiles, 1), 0, XA_TYPE_HEAP_LIVE_SIZE, .under = "keep");
  for (size_t i = 0; i < 3; i++) {
    cr_expect_eq(xt_comment_sum(xt_window(profiles, i), XA_KEY_PAUSED), i == 1);
  }
}

Test(api, labels_split_the_samples_of_their_thread) {
  struct xt_run *run = run_client("labels", NULL);
  cr_expect_str_eq(run->out, "EINVAL\nEINVAL\n");
  struct xt_profiles *profiles = xt_profiles(run);
  expect_steps(profiles, 2 + 4 + 16, .label = "endpoint=/cart");
  expect_steps(profiles, 4 + 16 + 32, .label = "tenant=a");
  expect_steps(profiles, 1 + 8 + 32 + 64, .no_label = "endpoint");
  xt_expect_sum(profiles, 2 + 4 + 16, XA_TYPE_ALLOC_SAMPLES, .under = "step",
                .label = "endpoint=/cart");
}

Test(api, too_many_label_values_are_folded_and_counted) {
  struct xt_run *run = run_client("many_label_values", NULL);
  struct xt_profiles *profiles = xt_profiles(run);
  expect_steps(profiles, 1, .label = "user=199");
  expect_steps(profiles, 800, .label = "user=[other]");
  cr_expect_eq(xt_comment_sum(profiles, XA_KEY_LOST_PREFIX "label_values"), 800);
  cr_expect_eq(xt_count(run->err, "warning"), 1, "%s", run->err);
}

Test(api, a_slow_call_names_its_span) {
  struct xt_matches calls =
      xt_select(xt_profiles(run_client("span", NULL)), XA_TYPE_SLOW_CALLS, .function = "stall");
  cr_assert_eq(calls.count, 1);
  cr_expect_str_eq(xt_label(&calls.items[0], XA_LABEL_SPAN_ID), "1234");
  cr_expect_str_eq(xt_label(&calls.items[0], XA_LABEL_ROOT_SPAN_ID), "5678");
}

Test(threads, keep_their_names_and_their_last_calls) {
  struct xt_profiles *profiles = xt_profiles(run_client("thread_names", NULL));
  expect_steps(profiles, 1, .label = "thread name=by-creator");
  expect_steps(profiles, 2, .label = "thread name=by-prctl-and-to");
  expect_steps(profiles, 4, .label = "thread name=c11");
  expect_steps(profiles, 8, .label = "thread name=renamed-main");
  expect_steps(profiles, 16, .label = "thread name=destructor");
}
