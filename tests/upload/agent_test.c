/* Uploads from inside a real program. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define OFTEN "PROFILING_UPLOAD_PERIOD=50ms"

static const char *const *sending_to(const struct xt_collector *collector,
                                     const char *const *more) {
  const char *trust =
      collector->certificate ? xt_format("PROFILING_CA_FILE=%s", collector->certificate) : NULL;
  return xt_join(XT_LIST("PROFILING_OUTPUT_DIR", "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1",
                         collector->setting, trust),
                 more);
}

static struct xt_run *start_host(const char *mode, const char *const *env) {
  return xt_start("host", .args = XT_LIST(mode), .env = env, .interactive = true);
}

/* The last window has 2 s, which a busy machine can miss. The agent then says so. */
static struct xt_collector *run_until_in_time(enum xt_transport transport, const char *mode) {
  struct xt_collector *collector = NULL;
  const char *errors = "in time";
  for (int tries = 0; tries < 10 && strstr(errors, "in time"); tries++) {
    collector = xt_collector(transport);
    errors = xt_run("host", .args = XT_LIST(mode), .env = sending_to(collector, NULL))->err;
  }
  cr_expect_str_empty(errors, "%s", errors);
  return collector;
}

Test(agent, the_last_window_arrives_by_every_transport) {
  for (enum xt_transport transport = XT_TCP; transport <= (xt_emulated() ? XT_UNIX : XT_TLS);
       transport++) {
    struct xt_collector *collector = run_until_in_time(transport, "idle");
    struct xt_profiles *profiles = xt_collected(collector);
    xt_expect_sum(profiles, 1, XA_TYPE_ALLOC_SAMPLES, .function = "work");
    const char *event = xt_part(xt_request(collector, 0), "event")->data;
    xt_expect_contains(event, "service:host,");
    xt_expect_contains(event,
                       xt_format(",runtime-id:%s,", xt_comment(profiles, XA_KEY_RUNTIME_ID)));
  }
}

Test(agent, every_back_end_is_fed) {
  struct xt_collector *datadog = xt_collector(XT_TCP);
  struct xt_collector *pyroscope = xt_collector(XT_TCP);
  start_host("idle", sending_to(datadog, XT_LIST(OFTEN, "PROFILING_BACKEND=datadog")));
  start_host("idle", sending_to(pyroscope, XT_LIST(OFTEN, "PROFILING_BACKEND=pyroscope")));
  xt_request(datadog, 0);
  xt_wait_until(xt_sum(xt_collected(datadog), "alloc-space", .function = "work") > 0);
  const struct xt_request *push = xt_request(pyroscope, 0);
  cr_expect(memmem(push->body, push->body_size, "service_name\x12\x04host", 18));
}

static void needs_native_speed(void) {
  xt_skip_if_emulated("the same on every CPU, and slow under QEMU");
}

TestSuite(native, .init = needs_native_speed);

Test(native, the_last_window_arrives_after_the_hosts_openssl_has_cleaned_up) {
  for (enum xt_transport transport = XT_TCP; transport <= XT_TLS; transport++) {
    xt_expect_sum(xt_collected(run_until_in_time(transport, "openssl")), 1, XA_TYPE_ALLOC_SAMPLES,
                  .function = "work");
  }
}

Test(native, exit_after_earlier_uploads_loses_nothing_although_the_host_uses_openssl) {
  for (enum xt_transport transport = XT_TCP; transport <= XT_TLS; transport++) {
    struct xt_collector *collector = xt_collector(transport);
    struct xt_run *run =
        start_host("openssl", sending_to(collector, XT_LIST("PROFILING_UPLOAD_PERIOD=300ms")));
    xt_request(collector, 0);
    xt_succeeded(xt_wait(run));
    if (strstr(run->err, "in time")) continue;
    xt_expect_sum(xt_collected(collector), strtol(run->out, NULL, 10), XA_TYPE_ALLOC_SAMPLES,
                  .function = "work");
  }
}

Test(native, an_outage_warns_once_and_windows_go_on) {
  struct xt_collector *collector = xt_collector_refusing(XT_TCP);
  struct xt_run *run = start_host("idle", XT_LIST(collector->setting, OFTEN));
  xt_wait_for_output(run, "cannot upload");
  size_t written = xt_wait_for_profiles(run, 5)->count;
  xt_collector_listen(collector);
  xt_request(collector, written);
  xt_succeeded(xt_wait(run));
  cr_expect_eq(xt_count(run->err, "Failed to connect"), 1, "%s", run->err);
}

/* The upload's own time limit is an hour, so these would not end if exit waited for it. */
Test(native, a_collector_that_never_answers_holds_up_neither_windows_nor_exit) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .hang = true);
  struct xt_run *run =
      start_host("idle", XT_LIST(collector->setting, OFTEN, "PROFILING_UPLOAD_TIMEOUT=1h"));
  xt_request(collector, 0);
  xt_wait_for_profiles(run, xt_profiles(run)->count + 3);
  xt_succeeded(xt_wait(run));
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
}

Test(native, nor_does_a_name_look_up_that_never_ends) {
  struct xt_run *run = start_host("idle", XT_LIST("PROFILING_URL=http://collector.invalid", OFTEN,
                                                  "PROFILING_UPLOAD_TIMEOUT=100ms"));
  xt_wait_for_output(run, "Resolving timed out");
  xt_wait_for_profiles(run, xt_profiles(run)->count + 3);
  xt_succeeded(xt_wait(run));
}

Test(native, uploads_go_on_whatever_the_host_does_to_its_environment_and_descriptors) {
  for (const char *const *mode = XT_LIST("setenv", "close"); *mode; mode++) {
    struct xt_collector *collector = xt_collector(XT_TLS);
    struct xt_collector *proxy = xt_collector(XT_TCP);
    struct xt_run *run =
        start_host(*mode, sending_to(collector, XT_LIST("PROFILING_UPLOAD_PERIOD=20ms",
                                                        xt_format("https_proxy=%s", proxy->url))));
    xt_wait_until(xt_request_count(collector) >= 10 || !xt_running(run));
    xt_succeeded(xt_wait(run));
    cr_expect_eq(xt_request_count(proxy), 0);
  }
}

Test(native, children_forked_during_uploads_upload_too) {
  struct xt_collector *collector = xt_collector(XT_TLS);
  struct xt_run *run =
      start_host("fork", sending_to(collector, XT_LIST("PROFILING_UPLOAD_PERIOD=20ms")));
  xt_wait_until(xt_request_count(collector) >= 30 || !xt_running(run));
  xt_succeeded(xt_wait(run));
  if (strstr(run->err, "in time") || strstr(run->err, "keeping up")) return;
  cr_expect_str_empty(run->err, "%s", run->err);
  xt_expect_sum(xt_collected(collector), 2 * strtol(run->out, NULL, 10), XA_TYPE_ALLOC_SAMPLES,
                .function = "work");
}
