/* What the runtime does for features, which lie below it. */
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

/* During PROFILING_START_DELAY the features are paused and the agent has no thread to keep time, so
 * host threads must look in. This ends the delay if it is over, and returns true while it lasts:
 * call again soon. Context: wherever malloc may be called, outside the guard. Keeps errno. */
bool xa_runtime_poll_delay(void);

/* The host will not stay single-threaded, so a thread of ours may wait out the delay. */
void xa_runtime_host_creates_thread(void);
