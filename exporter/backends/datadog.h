/* Datadog's multipart upload: an event in JSON and one pprof. */
#pragma once

#include "exporter/backends/backends.h"

/* The profile as it is. */
bool xa_xray_pack(const struct xa_profile *profile, const char *const *tags,
                  struct xa_parcel *parcel);

/* Only the types and labels that Datadog's own native profiler, ddprof, sends. */
bool xa_datadog_pack(const struct xa_profile *profile, const char *const *tags,
                     struct xa_parcel *parcel);
