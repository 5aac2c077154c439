/* Brings functions, and their sleds, to the states that are wanted of them.
 * Context: the sleds' lock (loader.h). Nothing takes effect before xa_sleds_commit(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/sleds/functions.h"
#include "agent/sleds/object.h"

void xa_patch_want(uint32_t id, enum xa_state state);

/* A counted function counts in this inline slot; with XA_NO_SLOT, in its stub. */
void xa_patch_want_inline(uint32_t id, uint8_t slot);

/* The second owner of a function's sleds: they reach the hooks whatever its state. */
void xa_patch_want_user(uint32_t id, bool is_patched);

bool xa_patch_can_count_inline(uint32_t id);

/* Whether the function's entry sled, as it now stands, adds to this inline slot. */
bool xa_patch_counts_in_slot(uint32_t id, uint8_t slot);

/* Whether all of the function's sleds that record calls lead to the hooks. */
bool xa_patch_is_hooked(uint32_t id);

/* The function that has counter number `counter`, or 0. Context: any. */
uint32_t xa_patch_counter_owner(uint32_t counter);

/* Rewrites the sleds of the object's pending functions. The module must be kept loaded. */
void xa_patch_object(struct xa_object *object);
