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
