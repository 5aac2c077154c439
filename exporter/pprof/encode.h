/* Writes a profile as pprof. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "exporter/profile/profile.h"

/* Appends the gzipped pprof to `out`; false if memory ran out. The message is streamed into zlib,
 * so beyond the output this takes about 350 KiB, whatever the profile's size. */
bool xa_pprof_encode(const struct xa_profile *profile, struct xa_buffer *out);
