/* What clients really send is accepted, and what is broken is refused with its cause. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/sidecar/support/upload.h"

static const char *text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "(none)";
}

static json_t *listed(const struct xt_sidecar *server, size_t index) {
  return json_array_get(json_object_get(xt_get_json(server, "/api/profiles"), "profiles"), index);
}

static const char *write_file(const char *folder, const char *name, struct xt_bytes bytes) {
  const char *path = xt_format("%s/%s", folder, name);
  FILE *file = fopen(path, "w");
  cr_assert(file && fwrite(bytes.data, bytes.size, 1, file) == 1 && fclose(file) == 0);
  return path;
}

Test(intake, gzip_zstd_and_plain_profiles_all_download_as_gzip) {
  struct xt_sidecar *server = xt_serve(0);
  for (int packing = XT_GZIP; packing <= XT_PLAIN; packing++) {
    xt_upload_ok(server, .window = packing, .value = 10 + packing, .packing = packing);
    struct xt_profiles *got = xt_get_profile(server, xt_format("/api/profiles/%d", packing + 1));
    xt_expect_sum(got, 10 + packing, "wall-time", .stack = "main;work");
  }
  struct xt_bytes sent = xt_pprof(.value = 10);
  struct xt_answer got = xt_get(server, "/api/profiles/1");
  cr_expect(got.size == sent.size && memcmp(got.body, sent.data, sent.size) == 0);
  xt_stop_sidecar(server);
}

Test(intake, a_unix_socket_works_and_is_removed_at_exit) {
  const char *path = xt_socket_path();
  struct xt_sidecar *server = xt_serve(.listen = xt_format("unix:%s", path));
  xt_upload_ok(server, 0);
  cr_expect_eq(xt_stored(server, ""), 1);
  /* Go's client makes up a host name for a socket. */
  xt_expect_answer(xt_raw(server, "GET /api/profiles HTTP/1.0\r\nHost: UDS__apm.socket\r\n\r\n"),
                   200, "shop");
  xt_expect_contains(xt_serve_fails(.listen = xt_format("unix:%s", path))->err, "in use");
  cr_expect_eq(xt_stored(server, ""), 1);
  xt_stop_sidecar(server);
  cr_expect_neq(access(path, F_OK), 0);
}

Test(intake, a_go_client_sends_chunks_several_attachments_and_its_event_last) {
  struct xt_sidecar *server = xt_serve(0);
  struct xt_bytes body = xt_form(XT_PARTS(
      {"cpu.pprof", xt_pprof(.types = XT_LIST("samples", "cpu"), .value = 7, .is_foreign = true,
                             .packing = XT_ZSTD)},
      {"delta-heap.pprof",
       xt_pprof(.types = XT_LIST("alloc_space", "inuse_space"), .value = 9, .is_foreign = true)},
      {"metrics.json", xt_text("[[\"go_num_goroutine\",4]]")},
      {"event",
       xt_text("{\"start\":\"2026-08-21T12:00:00.5+02:00\",\"end\":\"2026-08-21T10:01:00Z\","
               "\"attachments\":[\"cpu.pprof\",\"delta-heap.pprof\",\"metrics.json\"],"
               "\"tags_profiler\":\"process_id:42,service:gopher,host:h1,env:prod,"
               "version:1.2,runtime-id:r\",\"family\":\"go\",\"version\":\"4\"}")}));
  const char *head = xt_request_head(server, "POST", "/profiling/v1/input",
                                     XT_FORM_TYPE "Transfer-Encoding: chunked\r\n");
  int socket = xt_connect(server);
  xt_write(socket, head, strlen(head));
  for (size_t at = 0; at < body.size; at += 7) {
    size_t size = XA_MIN(7, body.size - at);
    xt_write(socket, xt_format("%zx\r\n", size), 3);
    xt_write(socket, body.data + at, size);
    xt_write(socket, "\r\n", 2);
  }
  xt_write(socket, "0\r\n\r\n", 5);
  xt_accepted(xt_read_answer(socket));

  cr_expect_eq(xt_stored(server, "service=gopher&env=prod&version=1.2&host=h1&pid=42"), 2);
  cr_expect_str_eq(text_of(listed(server, 0), "start_ns"), "1787306400500000000");
  cr_expect_str_eq(text_of(listed(server, 1), "name"), "delta-heap.pprof");
  xt_expect_sum(xt_get_profile(server, "/debug/pprof/profile"), 7, "cpu");
  xt_expect_sum(xt_get_profile(server, "/debug/pprof/heap"), 9, "inuse_space");
  xt_stop_sidecar(server);
}

Test(intake, curl_sends_a_form_after_asking_whether_it_may) {
  struct xt_sidecar *server = xt_serve(0);
  const char *path = write_file(xt_temp_dir(), "profile.pprof", xt_pprof(.packing = XT_ZSTD));
  xt_run("curl",
         .args = XT_LIST("-fsS", "-H", "Expect: 100-continue", "-F",
                         xt_format("event=@%s", xt_temp_file("event.json", xt_event(0).data)), "-F",
                         xt_format("profile.pprof=@%s", path),
                         xt_format("%s/api/v2/profile", server->url)));
  cr_expect_eq(xt_stored(server, "service=shop"), 1);
  xt_stop_sidecar(server);
}

Test(intake, a_retry_is_accepted_and_stored_once) {
  struct xt_sidecar *server = xt_serve(0);
  xt_upload_ok(server, 0);
  xt_upload_ok(server, 0);
  xt_upload_ok(server, .process = "b");
  xt_upload_ok(server, .value = 2);
  cr_expect_eq(xt_stored(server, ""), 3);
  cr_expect_eq(xt_metric(server, "uploads_accepted_total"), 3);
  cr_expect_eq(xt_metric(server, "uploads_repeated_total"), 1);
  xt_stop_sidecar(server);
}

static struct xt_answer post_profile(const struct xt_sidecar *server, struct xt_bytes profile) {
  return xt_post(server, XT_FORM_TYPE,
                 xt_form(XT_PARTS({"event", xt_event(0)}, {"profile.pprof", profile})));
}

static struct xt_answer post_event(const struct xt_sidecar *server, const char *event) {
  return xt_post(server, XT_FORM_TYPE,
                 xt_form(XT_PARTS({"event", xt_text(event)}, {"profile.pprof", xt_pprof(0)})));
}

static struct xt_bytes cut_short(struct xt_bytes bytes) {
  return (struct xt_bytes){bytes.data, bytes.size - 6};
}

Test(intake, broken_uploads_are_refused_with_the_cause_and_leave_nothing) {
  struct xt_sidecar *server = xt_serve(0);
  struct xt_form_part event = {"event", xt_event(0)};
  struct xt_form_part profile = {"profile.pprof", xt_pprof(0)};
  struct xt_bytes good = xt_form(XT_PARTS(event, profile));
  xt_expect_answer(xt_post(server, "", good), 415, "multipart");
  xt_expect_answer(xt_post(server, XT_FORM_TYPE "Content-Encoding: br\r\n", good), 415, "compress");
  xt_expect_answer(xt_post(server, XT_FORM_TYPE, xt_text("")), 400, "empty");
  xt_expect_answer(xt_post(server, XT_FORM_TYPE, cut_short(good)), 400, "closing boundary");
  xt_expect_answer(xt_post(server, XT_FORM_TYPE, xt_form(XT_PARTS(profile))), 400, "event");
  xt_expect_answer(xt_post(server, XT_FORM_TYPE, xt_form(XT_PARTS(event))), 400, "not attached");
  xt_expect_answer(xt_post(server, XT_FORM_TYPE, xt_form(XT_PARTS(event, profile, profile))), 400,
                   "twice");

  xt_expect_answer(post_event(server, "{"), 400, "not JSON");
  xt_expect_answer(post_event(server, "[]"), 400, "RFC 3339");
  xt_expect_answer(post_event(server, "{\"tags_profiler\":[]}"), 400, "one string");
  xt_expect_answer(
      post_event(server, "{\"start\":\"2026-01-02T00:00:00Z\",\"end\":\"2026-01-01T00:00:00Z\"}"),
      400, "ends before");
  xt_expect_answer(post_event(server, xt_format("%300000s{}", "")), 413, "256 KiB");

  xt_expect_answer(post_profile(server, xt_text("")), 400, "empty");
  xt_expect_answer(post_profile(server, xt_text("hello")), 400, "profile.pprof: ");
  xt_expect_answer(post_profile(server, cut_short(xt_pprof(0))), 400, "gzip is cut short");
  xt_expect_answer(post_profile(server, cut_short(xt_pprof(.packing = XT_ZSTD))), 400, "cut short");
  xt_expect_answer(post_profile(server, xt_pack(xt_pprof(0), XT_ZSTD)), 400, "compressed twice");

  cr_expect_eq(xt_stored(server, ""), 0);
  cr_expect_eq(xt_metric(server, "uploads_rejected_total"), 17);
  xt_upload_ok(server, 0);
  xt_stop_sidecar(server);
}

Test(intake, a_profile_that_unpacks_beyond_the_limit_is_refused) {
  struct xt_sidecar *server = xt_serve(0);
  struct xt_bytes zeros = {xt_alloc(33 << 20), 33 << 20};
  xt_expect_answer(post_profile(server, xt_pack(zeros, XT_GZIP)), 413, "32 MiB");
  xt_expect_answer(post_profile(server, xt_pack(zeros, XT_ZSTD)), 413, "32 MiB");
  cr_expect_lt(xt_metric(server, "memory_bytes"), 1 << 20);
  xt_stop_sidecar(server);
}

Test(intake, a_profile_too_large_for_the_memory_limit_is_refused_for_good) {
  struct xt_sidecar *server = xt_serve(.args = XT_LIST("--max-memory", "2MiB"));
  struct xt_bytes zeros = {xt_alloc(8 << 20), 8 << 20};
  xt_expect_answer(post_profile(server, xt_pack(zeros, XT_GZIP)), 413, "--max-memory");
  xt_upload_ok(server, 0);
  xt_stop_sidecar(server);
}

Test(intake, files_are_shown_and_bad_ones_named) {
  const char *folder = xt_temp_dir();
  write_file(folder, "0.pb.gz", xt_pprof(.window = 0, .value = 5));
  write_file(folder, "1.pb.gz", xt_pprof(.window = 1, .value = 5));
  write_file(folder, "2.pb.gz", xt_text("junk"));
  struct xt_run *run = xt_start(
      "cli/xray-agent", .args = XT_LIST("serve", "--listen", "127.0.0.1:0", folder, folder));
  const char *url = xt_wait_for_output(run, "Listening on ");
  struct xt_sidecar server = {run, xt_format("%.*s", (int)strcspn(url, "\n"), url), .headers = ""};
  xt_expect_contains(run->err, "2.pb.gz: ");
  cr_expect_eq(xt_stored(&server, "service=shop&runtime_id=a"), 2);
  xt_expect_sum(xt_get_profile(&server, "/api/merged"), 10, "calls");

  const char *data = xt_wait_for_output(run, "Keeping profiles in ");
  data = xt_format("%.*s", (int)strcspn(data, ","), data);
  cr_expect_eq(access(data, F_OK), 0);
  xt_stop_sidecar(&server);
  cr_expect_neq(access(data, F_OK), 0);
  xt_expect_contains(xt_serve_fails(.args = XT_LIST(xt_temp_dir()))->err, "no profile");
}

Test(intake, an_inbox_is_emptied_while_running_and_once_more_at_exit) {
  const char *inbox = xt_temp_dir();
  const char *good = write_file(inbox, "a.pb.gz", xt_pprof(.window = 0));
  const char *bad = write_file(inbox, "b.pb.gz", xt_text("junk"));
  const char *unfinished = write_file(inbox, ".c.pb.gz", xt_pprof(.window = 1));
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_sidecar *server = xt_serve(.args = XT_LIST("--inbox", inbox, "--forward",
                                                       xt_format("xray=%s", collector->url)));
  xt_wait_until(access(xt_format("%s.rejected", bad), F_OK) == 0);
  cr_expect_neq(access(good, F_OK), 0);
  cr_expect_eq(xt_stored(server, "service=shop"), 1);

  cr_assert_eq(rename(unfinished, xt_format("%s/c.pb.gz", inbox)), 0);
  xt_stop_sidecar(server);
  cr_expect_eq(xt_request_count(collector), 2);
  xt_expect_contains(xt_part(xt_request(collector, 1), "event")->data, "service:shop");
}
