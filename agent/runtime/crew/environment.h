/* libcurl and its libraries call getenv on our threads, which would race with the host's setenv.
 * So getenv and secure_getenv are wrapped, and answer our threads from a copy. glibc's own
 * look-ups pass no wrapper, and the libraries' constructors cause some; so the functions that
 * change the environment are wrapped too, and wait while libcurl loads. */
#pragma once

#include <stdbool.h>

/* Makes the copy. False if memory ran out. */
bool xa_environment_snapshot(void);

/* Between these two the host does not change its environment. */
void xa_environment_hold(void);
void xa_environment_release(void);

void xa_environment_after_fork_in_child(void);
