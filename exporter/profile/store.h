/* What lies behind a profile's public arrays. Private to this package. */
#pragma once

#include "exporter/profile/index.h"
#include "exporter/profile/pool.h"
#include "exporter/profile/profile.h"

struct xa_profile_store {
  size_t sample_type_capacity, mapping_capacity, function_capacity, location_capacity;
  size_t line_capacity, comment_capacity, value_capacity;
  struct xa_index mapping_index, function_index, location_index;

  struct xa_pool strings;    /* All but "". */
  struct xa_pool label_sets; /* Arrays of xa_label with zeroed padding. */
  struct xa_pool samples;    /* Arrays of uint32_t: a label set or 0, then the locations. */
  int64_t *values;           /* A row for each sample. */

  void *scratch;
  size_t scratch_size;
};

/* Returns `succeeded`, having noted a failure in `ran_out_of_memory`. */
static inline bool xa_profile_got_memory(struct xa_profile *profile, bool succeeded) {
  if (!succeeded) profile->ran_out_of_memory = true;
  return succeeded;
}

/* Room for `size` bytes, valid until the next call; NULL if memory ran out. */
void *xa_profile_scratch(struct xa_profile *profile, size_t size);
