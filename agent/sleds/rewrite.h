/* Writes to a module's code. Context: the sleds' lock, with the module kept loaded. */
#pragma once

#include <stdbool.h>

#include "agent/sleds/object.h"

/* Gives each sled of the object's pending functions the setting that its function wants. One that
 * cannot be written keeps the setting that it has. */
void xa_rewrite_pending(struct xa_object *object);

static inline bool xa_sled_is_entry(const struct xa_sled *sled) {
  return sled->kind == XA_SLED_ENTRY || sled->kind == XA_SLED_ENTRY_WITH_ARGUMENT;
}

static inline bool xa_sled_is_event(const struct xa_sled *sled) {
  return sled->kind >= XA_SLED_CUSTOM_EVENT;
}
