/* Turns an uncompressed pprof message into a profile. */
#pragma once

#include <stddef.h>

#include "exporter/profile/profile.h"

/* Fills an empty profile. Returns NULL, or a static text that says what is wrong. */
const char *xa_pprof_parse(const void *bytes, size_t size, struct xa_profile *profile);
