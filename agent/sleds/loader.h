/* Follows the dynamic loader: finds each module's sleds, and forgets them when it is unloaded.
 *
 * dlopen is not wrapped, as that would lose the caller's RUNPATH. A module's memory is touched only
 * from inside dl_iterate_phdr(), during which the loader unmaps nothing. */
#pragma once

#include <stdbool.h>

#include "agent/sleds/object.h"

struct xa_settings;

/* The sleds' lock guards objects and the wanted states of functions. It comes before the loader's
 * own lock on its list, and is never held while a file is read. */
void xa_sleds_lock(void);
void xa_sleds_unlock(void);

/* Gives the globs that pin functions to a state. Call it before the first xa_sleds_refresh(). */
void xa_sleds_configure(const struct xa_settings *settings);

/* Puts every function in its first state, or all of them off, as they are to begin with. */
void xa_sleds_set_profiling(bool is_on);

/* Context, for these two: any. No lock. */
bool xa_sleds_are_profiling(void);

/* The rule for a function that has no sleds. */
enum xa_rule xa_sleds_rule(const struct xa_module *module, uintptr_t function);

/* Tells where a module's map is, so that its file need not be read. */
void xa_sleds_register(const void *map, const void *map_end);

/* Runs `work` where files may be opened; false if it could not. */
typedef bool xa_file_worker(void (*work)(void *), void *argument);

/* Catches up with the modules that have come and gone; cheap if none has. With NULL, files are
 * opened on the calling thread. */
void xa_sleds_refresh(xa_file_worker *with_files);

/* Context, for these two: the sleds' lock. */

/* The newest; all objects follow through `next`. */
struct xa_object *xa_sleds_objects(void);

/* Makes what was asked through patch.h so. */
void xa_sleds_commit(void);
