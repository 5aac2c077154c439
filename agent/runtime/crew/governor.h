/* The governor's thread: it runs the features' `tend` hooks, writes the log, and ends a process
 * whose own threads have all ended. It shares the host's descriptors and holds none. */
#pragma once

#include <stdint.h>

#include "agent/runtime/crew/worker.h"

extern struct xa_worker xa_governor;

/* `chores` runs each time that the thread wakes, and returns when it next wants to. */
void xa_governor_prepare(int64_t (*chores)(int64_t monotonic_ns));

/* Fork waits for `tend`, which may hold a lock of the loader's that the child would never get. */
void xa_governor_before_fork(void);
void xa_governor_after_fork_in_parent(void);
void xa_governor_after_fork_in_child(void);
