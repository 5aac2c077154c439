/* Asks, through patch.h, for the states of all of an object's functions at once.
 * Context: the sleds' lock. */
#pragma once

#include "agent/sleds/object.h"

/* What the rules give each to begin with, or off unless `is_profiling`. */
void xa_states_begin(const struct xa_object *object, bool is_profiling);

/* Off, also where the program has patched them itself. */
void xa_states_end(const struct xa_object *object);
