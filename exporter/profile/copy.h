/* Copies from one profile into another, bringing along the strings, functions, mappings and
 * locations that are needed. Each is translated once, so a whole copy takes linear time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "exporter/profile/profile.h"

struct xa_copier;

/* Copies the first mapping at once, as viewers take it for the program. `from` must not change
 * while the copier lives. Here and below, NULL, 0 or false means that memory ran out. */
struct xa_copier *xa_copier_new(struct xa_profile *to, const struct xa_profile *from);
void xa_copier_free(struct xa_copier *copier);

/* Each takes ids of `from` and returns ids of `to`. A stack lasts until the copier's next use. */
xa_string xa_copy_string(struct xa_copier *copier, xa_string string);
uint32_t xa_copy_function(struct xa_copier *copier, uint32_t id);
uint32_t xa_copy_location(struct xa_copier *copier, uint32_t location);
const uint32_t *xa_copy_stack(struct xa_copier *copier, const struct xa_sample *sample);

/* The sample's locations and labels belong to `from`; its values follow the types of `to`. */
bool xa_copy_sample(struct xa_copier *copier, const struct xa_sample *sample);
