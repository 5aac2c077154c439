/* libcurl and its libraries call getenv on our threads, which would race with the host's setenv.
 * So getenv and secure_getenv are wrapped, and answer our threads from a copy. */
#pragma once

#include <stdbool.h>

/* Makes the copy. False if memory ran out. */
bool xa_environment_snapshot(void);
