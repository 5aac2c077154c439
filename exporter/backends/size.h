/* Upper bounds of the bytes that parts of a profile take as pprof, before compression. They hold
 * while ids stay below 2^21, as they do in any profile that a back end takes. */
#pragma once

#include "exporter/profile/profile.h"

/* Start from {0}. */
struct xa_size_meter {
  size_t strings_seen, string_bytes;
};

/* All but the samples. Takes time only for what has been added since the last call. */
size_t xa_size_of_tables(struct xa_size_meter *meter, const struct xa_profile *profile);

/* A location with all that it refers to. */
size_t xa_size_of_location(const struct xa_profile *profile, uint32_t id);

/* For values that are not negative. */
size_t xa_size_of_sample(size_t frames, size_t values, size_t labels);
