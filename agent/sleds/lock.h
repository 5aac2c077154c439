/* The sleds' lock guards objects and the wanted states of functions. It comes before the loader's
 * lock on its list, and is never held while a file is read. It nests, for the sake of fork. */
#pragma once

#include <stdbool.h>

void xa_sleds_lock(void);
void xa_sleds_unlock(void);

/* Context: any. */
bool xa_sleds_lock_is_mine(void);
