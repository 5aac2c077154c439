/* Points in time, as people type and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/views/units.h"

/* Takes a duration before `now_ns`, a date with an optional time and zone, or `@SECONDS`. */
bool xa_parse_time(const char *text, int64_t now_ns, int64_t *unix_ns);

/* In the local zone: "2026-01-31 14:05:09", and "14:05:09.123". */
struct xa_short_text xa_format_date(int64_t unix_ns);
struct xa_short_text xa_format_clock(int64_t unix_ns);
