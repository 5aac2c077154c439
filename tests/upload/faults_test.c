/* Collectors that misbehave: one warning for each cause, nothing lost in silence, and recovery. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tests/upload/fixture.h"
#include "tests/upload/rude_server.h"

static void expect_outcome(size_t warnings, uint64_t losses) {
  cr_expect_eq(warning_count(), warnings, "%s", fixture.log);
  cr_expect_eq(xa_uploader_take_losses(fixture.uploader), losses);
}

static const char *sequence_of(struct xt_collector *collector, size_t index) {
  return xt_comment(xt_window(xt_collected(collector), index), XA_KEY_PROFILE_SEQ);
}

Test(faults, a_collector_that_starts_late_gets_everything) {
  struct xt_collector *collector = xt_collector_refusing(XT_TCP);
  start_uploader(collector->setting, "PROFILING_LOG_LEVEL=debug");
  for (int i = 0; i < 3; i++) submit_one();
  pump_until(xt_count(fixture.log, "cannot upload") == 3);
  xt_collector_listen(collector);
  pump_all();
  xt_expect_sum(xt_collected(collector), 3, XA_TYPE_CALLS);
  cr_expect_eq(xt_count(fixture.log, "works again"), 1);
  expect_outcome(1, 0);
}

Test(faults, a_missing_socket_is_named_as_the_cause) {
  const char *path = xt_socket_path();
  start_uploader(xt_format("PROFILING_URL=unix://%s", path));
  submit_one();
  pump_until(warning_count());
  xt_expect_contains(fixture.log, xt_format("unix://%s: No such file or directory", path));
}

Test(faults, passing_failures_are_retried) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting);
  const int statuses[] = {503, 503, 408, 429, 500};
  for (size_t i = 0; i < XA_LENGTH(statuses); i++) xt_reply_next(collector, .status = statuses[i]);
  xt_reply_next(collector, .drop = true);
  submit_one();
  pump_all();
  xt_expect_sum(xt_collected(collector), 1, XA_TYPE_CALLS);
  expect_outcome(5, 0);
  /* The sixth wait is at least half of 10 ms doubled five times. */
  cr_expect_geq(xt_request(collector, 6)->received_ns - xt_request(collector, 5)->received_ns,
                160 * XA_MILLISECOND);
}

Test(faults, retry_after_is_honoured) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting);
  xt_reply_next(collector, .status = 429, .header = {"Retry-After", "200"});
  submit_one();
  pump_until(warning_count());
  cr_expect_gt(xa_uploader_pump(fixture.uploader), xa_monotonic_ns() + (100 * XA_SECOND));
  cr_expect(xa_uploader_drain(fixture.uploader, XA_NEVER));
}

Test(faults, a_refused_profile_is_counted_and_blocks_nothing) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_collector *elsewhere = xt_collector(XT_TCP);
  start_uploader(collector->setting);
  xt_reply_next(collector, .status = 413, .body = "too \x1b[31mbig\nsecond line");
  xt_reply_next(collector, .status = 413);
  xt_reply_next(collector, .status = 307, .header = {"Location", elsewhere->url});
  for (int i = 0; i < 4; i++) submit_one();
  pump_all();
  cr_expect_str_eq(sequence_of(collector, 0), "3");
  cr_expect_eq(xt_request_count(elsewhere), 0);
  xt_expect_contains(fixture.log, "HTTP 413: too ?[31mbig; the profile is dropped\n");
  expect_outcome(2, 3);
}

Test(faults, a_profile_that_always_breaks_the_server_is_given_up) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting);
  xt_reply_always(collector, .status = 500);
  submit_one();
  for (int i = 1; i < 10; i++) cr_assert(!xa_uploader_drain(fixture.uploader, XA_NEVER));
  xa_uploader_drain(fixture.uploader, XA_NEVER);
  cr_expect(pump_once());
  expect_outcome(1, 1);
}

Test(faults, a_full_queue_drops_the_oldest_but_not_the_one_on_its_way) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting, "PROFILING_UPLOAD_TIMEOUT=1h");
  xt_reply_next(collector, .hang = true);
  submit_one();
  pump_until(xt_request_count(collector));
  for (int i = 1; i < 40; i++) submit_one();
  xt_collector_release(collector);
  pump_all();
  cr_expect_eq(xt_collected(collector)->count, 32);
  cr_expect_str_eq(sequence_of(collector, 0), "0");
  cr_expect_str_eq(sequence_of(collector, 1), "9");
  xt_expect_contains(fixture.log, "the oldest profiles are dropped");
  expect_outcome(2, 8);
}

Test(faults, the_count_of_losses_outlives_the_profiles_that_carried_it) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting);
  for (int i = 0; i < 150; i++) {
    struct xa_profile *profile = empty_profile();
    xa_profile_add_comment(profile, "lost_profiles=%d",
                           (int)xa_uploader_take_losses(fixture.uploader));
    submit(profile);
  }
  pump_all();
  cr_expect_eq(xt_losses(xt_collected(collector)) + xa_uploader_take_losses(fixture.uploader),
               150 - 32);
}

Test(faults, the_queue_keeps_to_its_share_of_memory_and_a_child_frees_it) {
  start_uploader(xt_collector_refusing(XT_TCP)->setting);
  size_t idle = xa_memory_used();
  xa_memory_set_limit(2 << 20);
  for (int i = 0; i < 12; i++) {
    struct xa_profile *profile = empty_profile();
    for (int j = 0; j < 1500; j++) {
      add_sample(profile, XA_TYPE_CALLS, 1, xt_format("%lx%lx%lx", random(), random(), random()),
                 NULL);
    }
    submit(profile);
    cr_assert_leq(xa_memory_used() - idle, (2 << 20) / 8);
  }
  cr_expect(!strstr(fixture.log, "no memory") && xa_uploader_take_losses(fixture.uploader) > 0,
            "%s", fixture.log);
  xa_uploader_reset_in_child(fixture.uploader);
  cr_expect_eq(xa_memory_used(), idle);
}

Test(faults, no_memory_is_a_counted_loss) {
  for (const char *const *backend = XT_LIST("xray", "datadog", "pyroscope"); *backend; backend++) {
    struct xt_collector *collector = xt_collector(XT_TCP);
    start_uploader(collector->setting, xt_format("PROFILING_BACKEND=%s", *backend));
    struct xa_profile *profile = empty_profile();
    add_sample(profile, XA_TYPE_ALLOC_SIZE, 1, "main;make", XT_LIST("endpoint=x"));
    size_t idle = xa_memory_used();
    size_t room = 0;
    do {
      cr_assert_eq(xa_memory_used(), idle);
      xa_memory_set_limit(idle + (room += 16 + (room / 50)));
      xa_uploader_submit(fixture.uploader, profile);
    } while (xa_uploader_take_losses(fixture.uploader));
    xa_memory_set_limit(SIZE_MAX);
    xa_profile_free(profile);
    pump_all();
    cr_expect_eq(xt_request_count(collector), 1);
  }
}

Test(faults, a_drain_ends_at_its_deadline) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting, "PROFILING_UPLOAD_TIMEOUT=1h");
  xt_reply_next(collector, .hang = true);
  submit_one();
  pump_until(xt_request_count(collector));
  cr_expect(!xa_uploader_drain(fixture.uploader, xa_monotonic_ns() + (50 * XA_MILLISECOND)));
  xt_expect_contains(fixture.log, "did not answer in time");
  xa_uploader_suspend(fixture.uploader);
  pump_all();
  xt_expect_sum(xt_collected(collector), 1, XA_TYPE_CALLS);
}

Test(faults, broken_answers_are_retried) {
  const enum rudeness cases[] = {RESET_IN_MID_BODY, ENDLESS_HEADERS, NOT_HTTP};
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct rude_server *server = rude_server(cases[i]);
    start_uploader(server->setting, "PROFILING_UPLOAD_TIMEOUT=1h");
    submit_one();
    pump_all();
    cr_expect_eq(server->clients, 2);
    expect_outcome(1, 0);
  }
}

Test(faults, a_slow_answer_times_out) {
  start_uploader(rude_server(DRIPPING_ANSWER)->setting, "PROFILING_UPLOAD_TIMEOUT=300ms");
  submit_one();
  pump_all();
  xt_expect_contains(fixture.log, "timed out");
  expect_outcome(1, 0);
}

Test(faults, an_endless_yes_is_a_yes) {
  struct rude_server *server = rude_server(ENDLESS_BODY);
  start_uploader(server->setting, "PROFILING_UPLOAD_TIMEOUT=1h");
  submit_one();
  pump_all();
  cr_expect_eq(server->clients, 1);
  expect_outcome(0, 0);
}

Test(faults, an_unknown_certificate_gets_nothing) {
  struct xt_collector *collector = xt_collector(XT_TLS);
  start_uploader(collector->setting);
  submit_one();
  pump_until(warning_count());
  xt_expect_contains(fixture.log, "certificate");
  cr_expect_eq(xt_request_count(collector), 0);
}

Test(faults, a_proxy_serves_only_a_remote_collector) {
  struct xt_collector *proxy = xt_collector(XT_TCP);
  struct xt_collector *collector = xt_collector(XT_TCP);
  clearenv();
  setenv("http_proxy", proxy->url, 1);
  start_uploader(collector->setting);
  submit_one();
  pump_all();
  cr_expect(xt_request_count(collector) == 1 && xt_request_count(proxy) == 0);

  start_uploader("PROFILING_URL=http://collector.invalid"); /* The proxy's to look up, not ours. */
  submit_one();
  pump_all();
  cr_expect_str_eq(xt_header(xt_request(proxy, 0), "Host"), "collector.invalid");
}
