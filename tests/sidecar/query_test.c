/* The JSON API and /debug/pprof, and the programs that read them. */
#include <string.h>

#include "tests/sidecar/support/upload.h"

#define TOKEN "0123456789abcdef"

static const char *seconds_at(int minute) {
  return xt_format("%jd", (intmax_t)(XT_EPOCH + 60 * minute));
}

static const char *types_of(const struct xt_profiles *profiles) {
  const struct xa_profile *profile = profiles->windows[0];
  const char *text = "";
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    text = xt_format("%s%s/%s ", text, xa_profile_text(profile, profile->sample_types[i].type),
                     xa_profile_text(profile, profile->sample_types[i].unit));
  }
  return text;
}

/* Windows 0 to 2 of one process, with the values 1, 10 and 100. */
static struct xt_sidecar *serve_three_windows(void) {
  struct xt_sidecar *server = xt_serve(0);
  for (int i = 0, value = 1; i < 3; i++, value *= 10) {
    xt_upload_ok(server, .window = i, .value = value, .comment = "overhead_percent=0.25");
  }
  return server;
}

Test(api, lists_by_sender_type_and_time_with_totals_and_health) {
  struct xt_sidecar *server = serve_three_windows();
  xt_upload_ok(server, .service = "a'<b>", .tags = ",version:2", .types = XT_LIST("cpu-time"));
  cr_expect_eq(xt_stored(server, ""), 4);
  cr_expect_eq(xt_stored(server, "service=shop"), 3);
  cr_expect_eq(xt_stored(server, "service=a'%3Cb%3E&version=2"), 1);
  cr_expect_eq(xt_stored(server, "service=shop&version=2"), 0);
  cr_expect_eq(xt_stored(server, "process=2"), 1);
  cr_expect_eq(xt_stored(server, "type=calls"), 3);
  cr_expect_eq(xt_stored(server, "type=time"), 0);
  cr_expect_eq(xt_stored(server, xt_format("from=%s", seconds_at(1))), 2);
  cr_expect_eq(xt_stored(server, xt_format("from=%s&to=%s000000000", seconds_at(1), seconds_at(2))),
               1);
  cr_expect_eq(xt_stored(server, "to=2026-09-21T14:14:00Z"), 2);
  cr_expect_eq(xt_stored(server, "from=-36500d"), 4);

  struct xt_answer newest = xt_get(server, "/api/profiles?limit=1");
  xt_expect_contains(newest.body, "\"id\":3,\"service\":\"shop\"");
  xt_expect_contains(newest.body, "\"totals\":{\"calls\":100,\"wall-time\":100,");
  xt_expect_contains(newest.body, "\"overhead_percent\":0.25");
  xt_expect_contains(newest.body, "\"truncated\":true");
  xt_expect_answer(xt_get(server, "/api/processes?service=shop"), 200,
                   "\"start_ns\":\"1790000000000000000\",\"end_ns\":\"1790000180000000000\","
                   "\"profiles\":3}],\"truncated\":false");
  xt_stop_sidecar(server);
}

Test(api, bad_queries_are_explained) {
  struct xt_sidecar *server = xt_serve(0);
  xt_expect_answer(xt_get(server, "/api/profiles?limit=-1"), 400, "limit must be");
  xt_expect_answer(xt_get(server, "/api/processes?from=noon"), 400, "from must be");
  xt_expect_answer(xt_get(server, "/api/profiles?from=9&to=8"), 400, "ends before");
  xt_expect_answer(xt_get(server, "/api/profiles/x"), 404, "not a profile's id");
  xt_expect_answer(xt_get(server, "/api/merged"), 404, "no profile");
  xt_expect_answer(xt_get(server, "/debug/pprof/heap"), 404, "uploaded yet");
  xt_expect_answer(xt_get(server, "/debug/pprof/mutex"), 404, "heap, allocs, profile and wall");
  xt_expect_answer(xt_get(server, "/debug/pprof/heap?seconds=x"), 400, "seconds must be");
  xt_stop_sidecar(server);
}

Test(api, merging_sums_events_but_not_the_live_heap_and_says_what_it_left_out) {
  struct xt_sidecar *server = serve_three_windows();
  struct xt_profiles *all = xt_get_profile(server, "/api/merged");
  xt_expect_sum(all, 111, "wall-time", .stack = "main;work");
  xt_expect_sum(all, 100, "heap-live-size");
  cr_expect_eq(all->windows[0]->duration_ns, 180 * XA_SECOND);
  xt_expect_sum(xt_get_profile(server, xt_format("/api/merged?to=%s", seconds_at(2))), 10,
                "heap-live-size");

  struct xt_profiles *some = xt_get_profile(server, "/api/merged?limit=2&type=calls");
  cr_expect_str_eq(types_of(some), "calls/count ");
  xt_expect_sum(some, 110, "calls");
  cr_expect_str_eq(xt_comment(some, "windows_left_out"), "1");

  xt_upload_ok(server, .window = 3, .comment = "lost_calls=0");
  xt_upload_ok(server, .window = 4, .comment = "lost_calls=7");
  cr_expect_str_eq(xt_comment(xt_get_profile(server, "/api/merged"), "windows_with_losses"), "1");
  xt_stop_sidecar(server);
}

Test(debug_pprof, the_heap_has_allocations_since_the_start_and_the_last_snapshot) {
  struct xt_sidecar *server = serve_three_windows();
  struct xt_profiles *heap = xt_get_profile(server, "/debug/pprof/heap");
  cr_expect_str_eq(types_of(heap),
                   "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes ");
  cr_expect_eq(heap->windows[0]->duration_ns, 0, "Parca would show a rate");
  xt_expect_sum(heap, 111, "alloc_space");
  xt_expect_sum(heap, 100, "inuse_space");

  xt_upload_ok(server, .window = 3, .value = 1000);
  for (int i = 0; i < 2; i++) {
    struct xt_profiles *allocs = xt_get_profile(server, "/debug/pprof/allocs");
    const struct xa_profile *profile = allocs->windows[0];
    cr_expect_str_eq(xa_profile_text(profile, profile->default_sample_type), "alloc_space");
    xt_expect_sum(allocs, 1111, "alloc_space");
    xt_expect_sum(allocs, 1000, "inuse_space");
  }
  xt_stop_sidecar(server);
}

Test(debug_pprof, the_heap_is_that_of_running_processes_only) {
  struct xt_sidecar *server = xt_serve(0);
  xt_upload_ok(server, .process = "crashed", .window = 0, .value = 1);
  xt_upload_ok(server, .process = "exited", .window = 3, .value = 10, .comment = "exiting=1");
  xt_expect_sum(xt_get_profile(server, "/debug/pprof/heap"), 10, "inuse_space");
  xt_upload_ok(server, .process = "due", .window = 2, .value = 100);
  xt_upload_ok(server, .process = "fresh", .window = 3, .value = 1000);
  xt_expect_sum(xt_get_profile(server, "/debug/pprof/heap"), 1100, "inuse_space");
  xt_expect_sum(xt_get_profile(server, "/debug/pprof/heap?runtime_id=crashed"), 1, "inuse_space");
  xt_stop_sidecar(server);
}

Test(debug_pprof, a_fast_clock_hides_no_other_process) {
  struct xt_sidecar *server = xt_serve(0);
  int now = (int)((xa_unix_ns() / XA_SECOND - XT_EPOCH) / 60);
  xt_upload_ok(server, .process = "right", .window = now, .value = 1);
  xt_upload_ok(server, .process = "fast", .window = now + 60, .value = 10);
  xt_expect_sum(xt_get_profile(server, "/debug/pprof/heap"), 11, "inuse_space");
  xt_stop_sidecar(server);
}

Test(debug_pprof, gos_totals_since_the_start_are_not_added_up) {
  struct xt_sidecar *server = xt_serve(0);
  for (int i = 1; i <= 3; i++) {
    xt_upload_ok(server, .window = i, .value = 100 * i, .is_instant = true,
                 .types = XT_LIST("alloc_objects", "alloc_space"));
    xt_expect_sum(xt_get_profile(server, "/debug/pprof/allocs"), 100 * i, "alloc_space");
    xt_expect_sum(xt_get_profile(server, "/api/merged"), 100 * i, "alloc_space");
  }
  xt_stop_sidecar(server);
}

Test(debug_pprof, time_profiles_take_the_newest_window_or_a_range) {
  struct xt_sidecar *server = serve_three_windows();
  struct xt_profiles *cpu = xt_get_profile(server, "/debug/pprof/profile");
  cr_expect_str_eq(types_of(cpu), "samples/count cpu/nanoseconds ");
  cr_expect_eq(cpu->windows[0]->duration_ns, 60 * XA_SECOND);
  xt_expect_sum(cpu, 100, "cpu");
  struct xt_profiles *wall =
      xt_get_profile(server, xt_format("/debug/pprof/wall?to=%s", seconds_at(2)));
  cr_expect_str_eq(types_of(wall), "calls/count wall/nanoseconds ");
  xt_expect_sum(wall, 11, "wall");
  xt_stop_sidecar(server);
}

Test(debug_pprof, services_are_never_mixed_and_missing_types_never_zero) {
  struct xt_sidecar *server = serve_three_windows();
  xt_upload_ok(server, .service = "ddprof", .types = XT_LIST("alloc-samples", "alloc-space"));
  struct xt_answer mixed = xt_get(server, "/debug/pprof/heap");
  xt_expect_answer(mixed, 400, "one of: shop ddprof");
  xt_expect_contains(mixed.head, "X-Go-Pprof: 1");
  struct xt_profiles *heap = xt_get_profile(server, "/debug/pprof/heap?service=ddprof");
  cr_expect_str_eq(types_of(heap), "alloc_objects/count alloc_space/bytes ");
  xt_expect_sum(heap, 1, "alloc_space");
  xt_expect_answer(xt_get(server, "/debug/pprof/profile?service=ddprof"), 404,
                   "PROFILING_CPU_ENABLED");
  xt_stop_sidecar(server);
}

Test(debug_pprof, seconds_waits_and_takes_only_what_arrives_meanwhile) {
  struct xt_sidecar *server = serve_three_windows();
  struct xt_profiles *quiet = xt_get_profile(server, "/debug/pprof/profile?seconds=1");
  xt_expect_sum(quiet, 0, "cpu");
  cr_expect_eq(quiet->windows[0]->duration_ns, XA_SECOND);

  /* On a busy machine the upload can miss the second; then it is tried again. */
  struct xt_profiles *delta = xt_alloc(sizeof *delta);
  for (int window = 3; delta->count == 0 || xt_sum(xt_last(delta), "alloc_space") == 0; window++) {
    cr_assert_lt(window, 40);
    const char *head = xt_request_head(server, "GET", "/debug/pprof/heap?seconds=1", "");
    int socket = xt_connect(server);
    xt_write(socket, head, strlen(head));
    xt_sleep_ms(300);
    xt_upload_ok(server, .window = window, .value = 100 - (window - 2));
    struct xt_answer answer = xt_read_answer(socket);
    xt_profiles_add(delta, answer.body, answer.size);
  }
  xt_expect_sum(xt_last(delta), 100 - (int64_t)delta->count, "alloc_space");
  xt_expect_sum(xt_last(delta), -1, "inuse_space");
  xt_stop_sidecar(server);
}

Test(debug_pprof, go_tool_pprof_and_the_reports_read_the_url_with_a_token) {
  struct xt_sidecar *server = xt_serve(.env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  server->headers = "Authorization: Bearer " TOKEN "\r\n";
  xt_upload_ok(server, .value = 4096);
  const char *host = server->url + strlen("http://");
  struct xt_run *pprof =
      xt_run("go", .args = XT_LIST("tool", "pprof", "-top",
                                   xt_format("http://:" TOKEN "@%s/debug/pprof/heap", host)));
  xt_expect_contains(pprof->out, "Type: inuse_space");
  xt_expect_contains(pprof->out, "4kB   100%  work");
  struct xt_run *top = xt_run("cli/xray-agent", .args = XT_LIST("top", "--json", server->url),
                              .env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  xt_expect_contains(top->out, "4096");
  xt_stop_sidecar(server);
}
