/* The sleds' lock guards objects and the wanted states of functions. It comes before the loader's
 * lock on its list, and is never held while a file is read. It nests, for the sake of fork. */
#pragma once

#include <stdbool.h>

void xa_sleds_lock(void);
void xa_sleds_unlock(void);

/* Gives up after a second. A fork holds the lock while older fork handlers run, and one of those
 * may be waiting for a lock of this thread's. */
bool xa_sleds_try_lock(void);

/* Context: any. */
bool xa_sleds_lock_is_mine(void);
