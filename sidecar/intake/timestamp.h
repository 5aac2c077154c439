/* RFC 3339 times, as nanoseconds since 1970. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The start of the year 2200: sums and differences of earlier times cannot overflow. */
#define XA_LATEST_TIME INT64_C(7258118400000000000)

/* Takes any number of decimals, and `Z` or an offset. False outside 1970 to XA_LATEST_TIME. */
bool xa_timestamp_parse(const char *text, int64_t *ns);
