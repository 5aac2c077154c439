/* The sleds' lock guards objects and the wanted states of functions. It comes before the loader's
 * lock on its list, and the agent's threads never hold it while they read a file. It nests. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void xa_sleds_lock(void);
void xa_sleds_unlock(void);

/* For a host thread. A fork holds the lock while older fork handlers run, and one of those may be
 * waiting for a lock of this thread's. */
bool xa_sleds_lock_within(int64_t patience_ns);

/* Context: any. */
bool xa_sleds_lock_is_mine(void);
