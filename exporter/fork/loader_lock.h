/* The dynamic loader's lock on its list of modules, which dl_iterate_phdr(), dlopen and dlclose all
 * take. Waiting for it without a limit can hang the host: a child inherits it locked if any thread
 * held it at the fork, and a thread that holds it may be waiting for us. glibc has no call that
 * tries it, so we find the mutex itself. Where that fails, we wait as anybody would. */
#pragma once

#include <stdbool.h>

/* May be repeated. Context: not a signal handler. */
void xa_loader_lock_find(void);

/* Runs `work`, during which no module is listed or unmapped; false if the loader stays busy for a
 * second. `changes` is never 0, and grows with each load and unload. */
bool xa_loader_hold_still(void (*work)(unsigned long long changes));

/* True in a child that was forked while the loader was at work: dlopen would hang or abort. */
bool xa_loader_was_interrupted(void);
