/* What the runtime does for features. */
#pragma once

#include <stdbool.h>

/* Starts the agent unless that has been tried; true if it is on. Context: not a signal handler. */
bool xa_runtime_start(void);

/* Makes the governor's thread run the `tend` hooks soon.
 * Context: any. No lock, no malloc, errno kept. */
void xa_runtime_wake_governor(void);

/* Runs `work` where it may open files unseen by the host, and waits for it; false if it could not
 * run. Context: the governor's thread. */
bool xa_runtime_with_private_files(void (*work)(void *), void *argument);
