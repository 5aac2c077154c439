/* What fork does to the dynamic loader. glibc frees neither the lock on its list of modules in a
 * child, nor waits for a dlopen or dlclose to end. A host that stays out of the loader afterwards
 * never notices, but our threads would hang in dl_iterate_phdr, or end the process in dlopen. */
#pragma once

#include <stdbool.h>

/* Once, before the other two. */
void xa_loader_state_prepare(void);

/* Whether some thread holds that lock now, as in a callback of dl_iterate_phdr. */
bool xa_loader_is_held(void);

/* In a child, before it has a second thread: whether the fork caught a thread inside the loader. */
bool xa_loader_was_left_busy(void);
