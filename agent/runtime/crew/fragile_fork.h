/* Some tools end a forked child that starts a thread, if the parent had other threads at the fork.
 * Under them the agent's threads end before each fork, and a child goes without threads unless that
 * is enough. */
#pragma once

#include <stdbool.h>

/* Whether the host's threads would let the child of a fork by the caller start threads. */
typedef bool xa_fork_condition(void);

/* NULL if this process is under no such tool. */
xa_fork_condition *xa_fragile_fork_condition(void);
