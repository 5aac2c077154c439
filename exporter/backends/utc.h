/* Dates without gmtime_r, which takes a lock that fork can orphan and fixes the host's time zone.
 */
#pragma once

#include <stdint.h>

enum { XA_UTC_SIZE = sizeof "2026-08-21T10:00:00.000000000Z" };

/* RFC 3339, with nine decimals. Times before 1970 read as 1970. */
void xa_format_utc(int64_t unix_ns, char text[XA_UTC_SIZE]);
