/* Pyroscope's Push API: one request for each of the series wall, process_cpu and memory. They
 * travel apart because the server accepts series one by one, so a retry of a request that was half
 * accepted would count twice. */
#pragma once

#include "exporter/backends/backends.h"

bool xa_pyroscope_pack(const struct xa_profile *profile, const char *const *tags,
                       struct xa_parcel *parcel);
