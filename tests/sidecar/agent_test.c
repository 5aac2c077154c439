/* The real agent, through a sidecar, to a second server that asks for a token. */
#include <signal.h>

#include "tests/sidecar/support/server.h"

#define TOKEN "0123456789abcdef"

Test(agent, what_it_measured_reaches_the_back_end_whole) {
  struct xt_sidecar *backend = xt_serve(.env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  backend->headers = "Authorization: Bearer " TOKEN "\r\n";
  struct xt_sidecar *sidecar =
      xt_serve(.listen = xt_format("unix:%s", xt_socket_path()), .env = XT_LIST("SECRET=" TOKEN),
               .args =
                   XT_LIST(xt_format("--forward=xray=%s,bearer-token-env=SECRET", backend->url)));

  struct xt_run *shop =
      xt_start("examples/service/shop", .args = XT_LIST("--port", "0", "--load", "200"),
               .env = XT_LIST(xt_format("PROFILING_URL=%s", sidecar->url), "DD_SERVICE=shop",
                              "PROFILING_UPLOAD_PERIOD=300ms", "PROFILING_HEAP_LIVE_ENABLED=true"));
  xt_wait_until(xt_stored(backend, "service=shop") >= 3);
  struct xt_profiles *written = xt_profiles(xt_succeeded(xt_stop(shop, SIGTERM)));
  xt_stop_sidecar(sidecar);

  cr_expect_eq(xt_stored(backend, xt_format("service=shop&pid=%d", shop->pid)), written->count);
  struct xt_profiles *merged = xt_get_profile(backend, "/api/merged");
  struct xt_profiles *heap = xt_get_profile(backend, "/debug/pprof/heap");
  xt_expect_at_least(written, 1, "calls");
  xt_expect_sum(merged, xt_sum(written, "calls"), "calls");
  xt_expect_sum(merged, xt_sum(written, "wall-time"), "wall-time");
  xt_expect_sum(heap, xt_sum(written, "alloc-size"), "alloc_space");
  xt_expect_sum(heap, xt_sum(written, "heap-live-size"), "inuse_space");
  xt_stop_sidecar(backend);
}

static struct xt_run *run_shop(const char *const *env) {
  return xt_run("examples/service/shop", .env = env,
                .args = XT_LIST("--port", "0", "--load", "200", "--seconds", "1"));
}

Test(agent, its_files_keep_their_tags_and_are_not_stored_beside_its_uploads) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_sidecar *first = xt_serve(0);
  struct xt_run *shop =
      run_shop(XT_LIST(xt_format("PROFILING_URL=%s", first->url), "DD_TAGS=team:x,service:no"));
  xt_stop_sidecar(first);
  size_t windows = xt_profiles(shop)->count;

  struct xt_sidecar *again =
      xt_serve(.data = first->data, .args = XT_LIST("--inbox", shop->output_dir));
  xt_wait_until(xt_metric(again, "uploads_accepted_total") == (int64_t)windows);
  cr_expect_eq(xt_stored(again, ""), windows);
  xt_stop_sidecar(again);

  shop = run_shop(XT_LIST("DD_TAGS=team:x,service:no,host:h1"));
  xt_stop_sidecar(xt_serve(.args = XT_LIST("--inbox", shop->output_dir,
                                           xt_format("--forward=xray=%s", collector->url))));
  xt_expect_contains(xt_part(xt_request(collector, 0), "event")->data, ",team:x,host:h1\"");
}
