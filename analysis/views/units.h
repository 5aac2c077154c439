/* Numbers as people read them, to three significant digits. */
#pragma once

#include <stdint.h>

/* Returned by value, so that `xa_format_bytes(n).text` can be an argument. */
struct xa_short_text {
  char text[40];
};

struct xa_short_text xa_format_duration(double nanoseconds); /* "20.1 ms" */
struct xa_short_text xa_format_bytes(double bytes);          /* "1.50 MiB" */
struct xa_short_text xa_format_count(int64_t count);         /* "1,234,567": every digit. */

/* By a pprof unit, such as "nanoseconds" or "bytes". Any other is a count. */
struct xa_short_text xa_format_value(int64_t value, const char *unit);

const char *xa_plural(int64_t count); /* "s" or "" */
