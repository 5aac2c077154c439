#include "tests/web/support/shop.h"

#include <stdlib.h>

#include "exporter/pprof/encode.h"

#define MIB (INT64_C(1) << 20)

struct xa_profile *xt_blank_window(int version, int window) {
  struct xa_profile *profile = xt_sketch(100 * version, window);
  profile->time_ns = XT_EPOCH * XA_SECOND + ((version - 1) * XT_SHOP_WINDOWS + window) * XT_MINUTE;
  return profile;
}

static void put_calls(struct xa_profile *profile, int version) {
  xt_put(profile, XA_TYPE_WALL_TIME, "main;handle", XA_SECOND);
  xt_put(profile, XA_TYPE_WALL_TIME, "main;handle;render", 3 * XA_SECOND, "endpoint=/cart");
  xt_put(profile, XA_TYPE_WALL_TIME, "main;load;parse", 2 * XA_SECOND);
  xt_put(profile, XA_TYPE_WALL_TIME, "main;handle;parse", (version == 1 ? 6 : 18) * XA_SECOND,
         "endpoint=/search");
  xt_put(profile, XA_TYPE_CALLS, "main;handle", 1000);
  xt_put(profile, XA_TYPE_CALLS, "main;handle;parse", 2000);
  xt_put(profile, XA_TYPE_CALLS, "main;handle;render", 500);
  xt_put(profile, XA_TYPE_CALLS, "hash", 1000000, "mode=counted");
  xt_put_latency(profile, "handle", 100000, 980);
  xt_put_latency(profile, "handle", XA_MILLISECOND, 19);
  xt_put_slow_call(profile, "main;handle", 7, XA_SECOND, 41 * XA_MILLISECOND);
  xt_put_slow_call(profile, "main;handle;render;sync", 7, XA_SECOND + 1000, 40 * XA_MILLISECOND);
}

struct xa_profile *xt_shop_window(int version, int window) {
  struct xa_profile *profile = xt_blank_window(version, window);
  put_calls(profile, version);
  xt_put_live(profile, "main;warm_cache", 64 * MIB, 1024, 0);
  xt_put_live(profile, "main;handle;remember", (window + 1) * MIB, INT64_C(256) * (window + 1), 0);
  xa_profile_add_comment(profile, "allocation_sampling_distance=1");
  xa_profile_add_comment(profile, XA_KEY_VERSION "=%d", version);
  xa_profile_add_comment(profile, XA_KEY_RSS "=%d", (80 + window) << 20);
  xa_profile_add_comment(profile, XA_KEY_AGENT_MEMORY "=%d", 2 << 20);
  xa_profile_add_comment(profile, XA_KEY_OVERHEAD "=0.5");
  xa_profile_add_comment(profile, XA_KEY_FUNCTIONS_TIMED "=6");
  xa_profile_add_comment(profile, XA_KEY_FUNCTIONS_COUNTED "=1");
  return profile;
}

void xt_upload_profile(const struct xt_sidecar *server, struct xa_profile *profile) {
  long pid = strtol(xa_profile_find_comment(profile, XA_KEY_PROCESS_ID), NULL, 10);
  struct xt_bytes event =
      xt_event(.process = xa_profile_find_comment(profile, XA_KEY_RUNTIME_ID),
               .window = (int)((profile->time_ns - XT_EPOCH * XA_SECOND) / XT_MINUTE),
               .tags = xt_format(",process_id:%ld,version:%ld", pid, pid / 100));
  struct xa_buffer pprof = {0};
  cr_assert(xa_pprof_encode(profile, &pprof));
  xt_accepted(
      xt_post(server, XT_FORM_TYPE,
              xt_form(XT_PARTS({"event", event}, {"profile.pprof", {pprof.data, pprof.size}}))));
  xa_buffer_free(&pprof);
  xa_profile_free(profile);
}

void xt_upload_shop(const struct xt_sidecar *server, int version) {
  for (int window = 0; window < XT_SHOP_WINDOWS; window++) {
    xt_upload_profile(server, xt_shop_window(version, window));
  }
}

struct xt_sidecar *xt_serve_shop(int versions) {
  struct xt_sidecar *server = xt_serve();
  for (int version = 1; version <= versions; version++) xt_upload_shop(server, version);
  return server;
}
