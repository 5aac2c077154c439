/* Uploads with known answers. Each window is a minute, and the first starts at 14:13:20 UTC.
 *
 *   wall time   main;handle 1 s, main;handle;render 3 s (endpoint=/cart), main;load;parse 2 s,
 *               main;handle;parse 6 s (endpoint=/search), or 18 s in version 2
 *   calls       handle 1,000, parse 2,000, render 500, and hash 1,000,000, counted
 *   latency     handle: 980 of 100 us, 19 of 1 ms, and one of 41 ms, of which 40 ms are in sync
 *   live heap   warm_cache 64 MiB; remember 1 MiB more in each window of a process */
#pragma once

#include "analysis/testing/sketch.h"
#include "tests/sidecar/support/upload.h"

enum { XT_SHOP_WINDOWS = 8 };

/* Version N is pid N00, and its windows follow those of the version before. */
struct xa_profile *xt_shop_window(int version, int window);

/* Takes the version from the profile's pid, and frees the profile. */
void xt_upload_profile(const struct xt_sidecar *server, struct xa_profile *profile);

void xt_upload_shop(const struct xt_sidecar *server, int version);

/* A new server with that many versions. */
struct xt_sidecar *xt_serve_shop(int versions);

/* A window with the shop's identity and no samples. */
struct xa_profile *xt_blank_window(int version, int window);
