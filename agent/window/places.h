/* The frames of one window. Each gets a location at once, and its names when the window ends, so
 * that features collect quickly and each module's files are read once. Start from {0}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/modules/modules.h"
#include "exporter/profile/index.h"
#include "exporter/profile/profile.h"

struct xa_places {
  struct xa_place *items; /* With frames for addresses, until they are named. */
  size_t capacity;
  struct xa_index index;
};

/* Each returns the location, or 0: if it is not there, and if memory ran out. */
uint32_t xa_places_find(const struct xa_places *places, xa_frame frame, bool is_function);
uint32_t xa_places_add(struct xa_places *places, struct xa_profile *profile, xa_frame frame,
                       bool is_function);

/* Returns the mapping, or 0 if memory ran out. */
uint32_t xa_places_map_module(struct xa_profile *profile, const struct xa_module *module);

/* Gives the locations their mappings and names, and frees `places`. Returns how many names were
 * lost. Context: one thread at a time. */
size_t xa_places_finish(struct xa_places *places, struct xa_profile *profile);
