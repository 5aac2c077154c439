#include <signal.h>
#include <unistd.h>

#include "tests/process/expect.h"

static struct xt_profiles *upload_over(enum xt_transport transport, int status,
                                       const char *scenario) {
  struct xt_collector *collector = xt_collector(transport);
  const char *trust =
      transport == XT_TLS ? xt_format("PROFILING_CA_FILE=%s", collector->certificate) : NULL;
  /* Only a flush or the exit closes a window. */
  xt_expect_unharmed_ending(
      status, "exits", .args = XT_LIST(scenario),
      .env = XT_LIST(collector->setting, "PROFILING_UPLOAD_PERIOD=600", PATIENT_UPLOADS, trust));
  struct xt_profiles *profiles = xt_collected(collector);
  cr_expect_str_eq(xt_comment(xt_last(profiles), XA_KEY_EXITING), "1");
  return profiles;
}

Test(exit, main_returns_while_threads_call_and_allocate) {
  struct xt_run *run = xt_expect_unharmed("exits", .args = XT_LIST("return_among_busy_threads"));
  expect_steps(xt_profiles(run), 10);
}

Test(exit, the_last_window_comes_after_the_exit_handlers) {
  expect_steps(upload_over(XT_TCP, 0, "work_in_an_exit_handler"), 15);
}

Test(exit, main_calls_pthread_exit) {
  struct xt_run *run = xt_expect_unharmed("exits", .args = XT_LIST("main_calls_pthread_exit"));
  xt_expect_contains(run->out, "still in the buffer\nexiting on ");
  expect_steps(xt_profiles(run), 25);
}

Test(exit, from_a_thread) {
  expect_steps(upload_over(XT_TCP, 7, "exit_from_a_thread"), 10);
}

Test(exit, from_a_signal_handler) {
  /* If the signal interrupted the agent, it may warn that the last window is lost. */
  struct xt_run *run =
      xt_try("exits", .args = XT_LIST("exit_from_a_signal_handler"), .env = XT_EVERYTHING_ON);
  cr_expect_eq(run->status, SIGALRM, "%s", xt_describe(run));
}

#define SLOW_TLS "there OpenSSL may take longer than exit waits"

Test(exit, over_tls_after_an_earlier_upload) {
  xt_skip_if_emulated(SLOW_TLS);
  expect_steps(upload_over(XT_TLS, 0, "main_calls_pthread_exit"), 20);
}

Test(exit, over_tls_when_the_host_uses_openssl_too) {
  xt_skip_if_emulated(SLOW_TLS);
  expect_steps(upload_over(XT_TLS, 0, "return_after_using_openssl"), 10);
  expect_steps(upload_over(XT_TLS, 7, "exit_from_a_thread_after_using_openssl"), 10);
}

Test(exit, over_tls_without_opening_a_key_log) {
  xt_skip_if_emulated(SLOW_TLS);
  struct xt_collector *collector = xt_collector(XT_TLS);
  struct xt_run *run =
      xt_run("exits", .args = XT_LIST("work_in_an_exit_handler"),
             .env = XT_LIST(collector->setting, "SSLKEYLOGFILE=keys", PATIENT_UPLOADS,
                            xt_format("PROFILING_CA_FILE=%s", collector->certificate)));
  cr_expect_gt(xt_request_count(collector), 0);
  cr_expect_neq(access(xt_format("%s/keys", run->directory), F_OK), 0);
}

Test(exit, without_tls_when_the_host_uses_openssl) {
  xt_skip_if_emulated(SLOW_TLS);
  expect_steps(upload_over(XT_TCP, 0, "return_after_using_openssl"), 10);
}

/* The promise is two seconds. The rest allows for a busy machine, and is far below the timeout. */
static void expect_a_prompt_end(const char *destination) {
  struct xt_run *run = start_driven("exits", "announce_the_end", destination, PATIENT_UPLOADS);
  xt_wait_for_output(run, "ending");
  int64_t ending_ns = xa_monotonic_ns();
  xt_succeeded(xt_wait(run));
  cr_expect_lt(xa_monotonic_ns() - ending_ns, 6 * XA_SECOND);
  cr_expect_eq(xt_count(run->err, "warning"), 1, "%s", run->err);
  expect_steps(xt_profiles(run), 10);
}

Test(exit, a_collector_that_never_answers) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .hang = true);
  expect_a_prompt_end(collector->setting);
}

/* The program has its own getaddrinfo, so no query is sent. */
Test(exit, a_name_look_up_that_never_answers) {
  expect_a_prompt_end("PROFILING_URL=http://collector.invalid");
}
