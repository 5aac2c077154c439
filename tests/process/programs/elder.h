/* A library whose constructor runs before the agent's: it registers fork handlers, and starts a
 * thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#pragma GCC visibility push(default)

/* Its handlers hold this across a fork. */
extern pthread_mutex_t elder_lock;
extern _Atomic bool elder_is_preparing;

/* Its handler calls this in a child, if it is set. */
extern void (*elder_in_child)(void);

void elder_stop_helper(void);

#pragma GCC visibility pop
