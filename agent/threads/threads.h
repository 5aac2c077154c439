/* Tells the features when host threads start and end. pthread_create and thrd_create are wrapped
 * for this; a thread that came by another way is adopted when a feature first meets it. */
#pragma once

#include <stdbool.h>

/* Runs the `thread_start` hooks on this thread unless they have run, and arranges for `thread_end`.
 * False on the agent's threads, before the agent has started, and after `thread_end`.
 * Context: any. No lock, no malloc, errno kept. */
bool xa_threads_adopt(void);
