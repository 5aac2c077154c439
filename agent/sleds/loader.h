/* Follows the dynamic loader: finds each module's sleds, and forgets them when it is unloaded.
 *
 * dlopen is not wrapped, as that would lose the caller's RUNPATH. A library's memory is touched
 * only while the loader is held still, and so unmaps nothing. Nothing calls malloc meanwhile: an
 * allocator may walk the loader's list with a lock of its own held. */
#pragma once

#include <stdbool.h>

#include "agent/sleds/lock.h"
#include "agent/sleds/object.h"

struct xa_settings;

/* Gives the globs that pin functions to a state. Call it before the first xa_sleds_refresh(). */
void xa_sleds_configure(const struct xa_settings *settings);

/* Puts every function in its first state, or all of them off, as they are to begin with. */
void xa_sleds_set_profiling(bool is_on);

/* Tells where a module's map is, so that its file need not be read. False as for
 * xa_sleds_try_lock(): a later xa_sleds_refresh() then finds the module by its file. */
bool xa_sleds_register(const void *map, const void *map_end);

/* Runs `work` where files may be opened; false if it could not. */
typedef bool xa_file_worker(void (*work)(void *), void *argument);

/* Catches up with the modules that have come and gone; cheap if none has. With NULL, files are
 * opened on the calling thread. If it cannot have the lock, it leaves the rest to the next call. */
void xa_sleds_refresh(xa_file_worker *with_files);

/* Context, for these four: any. No lock. */

bool xa_sleds_are_configured(void);
bool xa_sleds_are_profiling(void);

/* The newest; all objects follow through `next`. */
struct xa_object *xa_sleds_objects(void);

/* The rule for a function that has no sleds; XA_RULE_ABSENT until that can be known. */
enum xa_rule xa_sleds_rule(const struct xa_module *module, uintptr_t function);

/* Context, for these two: the sleds' lock. */

/* Makes what was asked through patch.h so. While the loader is stuck, libraries have to wait. */
void xa_sleds_commit(void);

/* Puts the object's sleds back as the compiler left them, and leaves them to another runtime.
 * Returns how many functions that takes from us. */
uint32_t xa_sleds_give_way(struct xa_object *object);
