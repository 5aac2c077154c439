/* Each destination gets each upload, in order, whatever happens to it or to the others. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sidecar/support/upload.h"

static const char *to(const char *backend, const struct xt_collector *collector) {
  return xt_format("--forward=%s=%s", backend, collector->url);
}

static const char *event_of(struct xt_collector *collector, size_t index) {
  return xt_part(xt_request(collector, index), "event")->data;
}

/* The profile_seq of each request so far, as "0 1 1 2". */
static const char *sequence_at(struct xt_collector *collector) {
  const char *text = "";
  for (size_t i = 0; i < xt_request_count(collector); i++) {
    const char *seq = strstr(event_of(collector, i), "profile_seq:") + strlen("profile_seq:");
    text = xt_format("%s%s%ld", text, i ? " " : "", strtol(seq, NULL, 10));
  }
  return text;
}

static void upload_windows(const struct xt_sidecar *server, int first, int last) {
  for (int i = first; i <= last; i++) xt_upload_ok(server, .window = i);
}

static bool has_bytes(const struct xt_request *request, const char *text) {
  return memmem(request->body, request->body_size, text, strlen(text)) != NULL;
}

Test(forward, adds_the_pods_tags_and_passes_the_container_headers_on) {
  struct xt_collector *collector = xt_collector(XT_UNIX);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("xray", collector), "--tag",
                                                       "pod_name:shop-1", "--tag", "env:default"));
  xt_upload_ok(server, .tags = ",env:prod",
               .headers =
                   "datadog-container-id: c1\r\nDatadog-Entity-ID: in-7\r\n"
                   "Datadog-External-Env: cn-app\r\nDD-API-KEY: from-the-client\r\n");
  const struct xt_request *request = xt_request(collector, 0);
  cr_expect_str_eq(request->path, "/profiling/v1/input");
  cr_expect_str_eq(xt_header(request, "Datadog-Container-ID"), "c1");
  cr_expect_str_eq(xt_header(request, "Datadog-Entity-ID"), "in-7");
  cr_expect_str_eq(xt_header(request, "Datadog-External-Env"), "cn-app");
  cr_expect_null(xt_header(request, "DD-API-KEY"));
  xt_expect_contains(event_of(collector, 0), "profile_seq:0,env:prod,pod_name:shop-1\"");
  const struct xt_part *part = xt_part(request, "profile.pprof");
  struct xt_bytes sent = xt_pprof(0);
  cr_expect(part->size == sent.size && memcmp(part->data, sent.data, sent.size) == 0);
  xt_stop_sidecar(server);
}

Test(forward, datadog_gets_our_profiles_renamed_and_its_own_clients_unchanged) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("datadog", collector), "--tag", "a:b"));
  xt_upload_ok(server, .value = 9);
  xt_wait_until(xt_metric(server, "forward_sent_total") == 1);
  xt_expect_sum(xt_collected(collector), 9, "alloc-space", .stack = "main;work");
  cr_expect_not(xt_has_type(xt_collected(collector), "alloc-size"));
  xt_expect_contains(event_of(collector, 0), "a:b");

  struct xt_bytes php = xt_pprof(.is_foreign = true, .packing = XT_ZSTD);
  xt_upload_ok(server, .is_foreign = true, .packing = XT_ZSTD, .headers = "DD-EVP-ORIGIN: php\r\n");
  const struct xt_part *part = xt_part(xt_request(collector, 1), "profile.pprof");
  cr_expect(part->size == php.size && memcmp(part->data, php.data, php.size) == 0);
  cr_expect_str_eq(xt_header(xt_request(collector, 1), "DD-EVP-ORIGIN"), "php");

  xt_upload_ok(server, .types = XT_LIST("calls"));
  xt_wait_until(xt_metric(server, "forward_skipped_total") == 1);
  xt_stop_sidecar(server);
  cr_expect_eq(xt_request_count(collector), 2);
}

Test(forward, each_secret_goes_only_to_its_own_destination) {
  struct xt_collector *datadog = xt_collector(XT_TLS);
  struct xt_collector *pyroscope = xt_collector(XT_TCP);
  struct xt_collector *plain = xt_collector(XT_TCP);
  struct xt_sidecar *server =
      xt_serve(.env = XT_LIST("LOGIN=user:hunter2", "DD_API_KEY=unrelated"),
               .args = XT_LIST(
                   xt_format("%s,ca-file=%s,api-key-file=%s", to("datadog", datadog),
                             datadog->certificate, xt_temp_file("key", "the-api-key\n")),
                   xt_format("%s,tenant=team,basic-auth-env=LOGIN", to("pyroscope", pyroscope)),
                   to("datadog", plain), "--tag=pod_name:shop-1", "--verbose"));
  xt_upload_ok(server, 0);
  cr_expect_str_eq(xt_request(datadog, 0)->path, "/api/v2/profile");
  cr_expect_str_eq(xt_header(xt_request(datadog, 0), "DD-API-KEY"), "the-api-key");
  cr_expect_null(xt_header(xt_request(datadog, 0), "Authorization"));
  const struct xt_request *push = xt_request(pyroscope, 0);
  cr_expect_str_eq(push->path, "/push.v1.PusherService/Push");
  cr_expect_str_eq(xt_header(push, "Authorization"), "Basic dXNlcjpodW50ZXIy");
  cr_expect_str_eq(xt_header(push, "X-Scope-OrgID"), "team");
  cr_expect(has_bytes(push, "shop-1"));
  cr_expect_null(xt_header(xt_request(plain, 0), "DD-API-KEY"));

  const char *metrics = xt_get(server, "/metrics").body;
  xt_stop_sidecar(server);
  const char *shown = xt_format("%s%s%s", metrics, server->run->out, server->run->err);
  cr_expect(!strstr(shown, "hunter2") && !strstr(shown, "the-api-key"), "%s", shown);
}

Test(forward, a_wrong_key_loses_nothing_and_its_file_is_read_again) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .status = 403);
  const char *key = xt_temp_file("key", "wrong");
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST(xt_format("%s,api-key-file=%s", to("datadog", collector), key)));
  xt_upload_ok(server, 0);
  xt_wait_for_output(server->run, "will keep trying");
  cr_expect_eq(xt_metric(server, "forward_failing"), 1);
  size_t before = xt_request_count(collector);
  cr_assert_eq(rename(xt_temp_file("key", "right"), key), 0);
  while (strcmp(xt_header(xt_request(collector, before), "DD-API-KEY"), "right") != 0) before++;
  xt_reply_always(collector, .status = 202);
  xt_stop_sidecar(server);
  cr_expect_eq(xt_collected(collector)->count, 1);
}

Test(forward, retries_in_order_with_growing_pauses) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 503);
  xt_reply_next(collector, .status = 408);
  xt_reply_next(collector, .status = 200);
  xt_reply_next(collector, .status = 429, .header = {"Retry-After", "1"});
  xt_reply_next(collector, .drop = true);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("xray", collector)));
  upload_windows(server, 0, 2);
  xt_wait_until(xt_metric(server, "forward_sent_total") == 3);
  cr_expect_str_eq(sequence_at(collector), "0 0 0 1 1 1 2");
  const int64_t least_pause_ms[] = {250, 500, 0, 1000};
  for (size_t i = 0; i < XA_LENGTH(least_pause_ms); i++) {
    cr_expect_geq(xt_request(collector, i + 1)->received_ns - xt_request(collector, i)->received_ns,
                  least_pause_ms[i] * XA_MILLISECOND);
  }
  xt_stop_sidecar(server);
}

Test(forward, an_upload_refused_for_good_does_not_block_the_queue) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 400, .body = "no such type");
  xt_reply_next(collector, .status = 413);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("xray", collector)));
  upload_windows(server, 0, 2);
  xt_wait_until(xt_metric(server, "forward_sent_total") == 1);
  cr_expect_str_eq(sequence_at(collector), "0 1 2");
  cr_expect_eq(xt_metric(server, "forward_refused_total"), 2);
  xt_stop_sidecar(server);
  xt_expect_contains(server->run->err, "no such type");
}

Test(forward, dead_and_hung_destinations_hold_up_no_other_nor_the_exit) {
  struct xt_collector *dead = xt_collector_refusing(XT_TCP);
  struct xt_collector *hung = xt_collector(XT_TCP);
  struct xt_collector *alive = xt_collector(XT_TCP);
  xt_reply_always(hung, .hang = true);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("xray", dead), to("xray", hung),
                                                       to("xray", alive), "--drain-timeout=300ms"));
  upload_windows(server, 0, 3);
  xt_request(alive, 3);
  xt_request(hung, 0);
  cr_expect_str_eq(sequence_at(alive), "0 1 2 3");
  cr_expect_eq(xt_get(server, "/readyz").status, 200);
  xt_stop_sidecar(server);
  cr_expect_eq(xt_count(server->run->err, "4 uploads for xray="), 2, "%s", server->run->err);
}

Test(forward, a_queue_resumes_after_kill_9_and_a_new_one_starts_empty) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("xray", collector)));
  upload_windows(server, 0, 1);
  xt_wait_until(xt_metric(server, "forward_sent_total") == 2);
  xt_reply_next(collector, .hang = true);
  upload_windows(server, 2, 3);
  xt_request(collector, 2);
  xt_stop(server->run, SIGKILL);
  xt_collector_release(collector);

  struct xt_collector *added = xt_collector(XT_TCP);
  server =
      xt_serve(.data = server->data, .args = XT_LIST(to("xray", collector), to("xray", added)));
  upload_windows(server, 4, 4);
  xt_wait_until(xt_metric(server, "forward_sent_total") == 5);
  xt_stop_sidecar(server);
  cr_expect_str_eq(sequence_at(collector), "0 1 2 2 3 4");
  cr_expect_str_eq(sequence_at(added), "4");
}

Test(forward, a_series_that_pyroscope_took_is_not_sent_again_after_kill_9) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 200);
  xt_reply_next(collector, .hang = true);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(to("pyroscope", collector)));
  xt_upload_ok(server, 0);
  xt_request(collector, 1);
  xt_stop(server->run, SIGKILL);
  xt_collector_release(collector);

  xt_stop_sidecar(xt_serve(.data = server->data, .args = XT_LIST(to("pyroscope", collector))));
  const char *series[] = {"wall", "process_cpu", "process_cpu", "memory"};
  cr_assert_eq(xt_request_count(collector), XA_LENGTH(series));
  for (size_t i = 0; i < XA_LENGTH(series); i++) {
    cr_expect(has_bytes(xt_request(collector, i), series[i]), "request %zu", i);
  }
}

Test(forward, sigterm_drains_the_queue_without_waiting_out_the_backoff) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 503, .header = {"Retry-After", "500"});
  xt_reply_always(collector, .delay_ms = 50);
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST(to("xray", collector), "--drain-timeout=80s"));
  upload_windows(server, 0, 4);
  xt_wait_for_output(server->run, "will keep trying");
  xt_stop_sidecar(server);
  cr_expect_str_eq(sequence_at(collector), "0 0 1 2 3 4");
}

Test(forward, an_upload_that_can_never_fit_in_memory_does_not_block_the_queue) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST(to("xray", collector), "--max-memory=16MiB"));
  struct xt_bytes large = {xt_alloc(9000000), 9000000};
  xt_accepted(xt_post(server, XT_FORM_TYPE,
                      xt_form(XT_PARTS({"event", xt_event(0)}, {"profile.pprof", xt_pprof(0)},
                                       {"trace.bin", large}))));
  xt_upload_ok(server, .window = 1);
  xt_wait_until(xt_metric(server, "forward_sent_total") == 1);
  cr_expect_eq(xt_metric(server, "forward_refused_total"), 1);
  cr_expect_str_eq(sequence_at(collector), "1");
  xt_stop_sidecar(server);
}
