/* Merges each sample type by stack. */
#include <string.h>

#include "analysis/core/reading.h"
#include "base/memory.h"
#include "exporter/profile/measures.h"
#include "exporter/profile/names.h"

static bool is_snapshot(const struct xa_profile *profile, const char *type) {
  return xa_type_is_state(type) || (profile->duration_ns == 0 && xa_type_may_be_cumulative(type));
}

static struct xa_type_row *find_type(struct xa_reading *reading, size_t index) {
  struct xa_analysis *analysis = reading->analysis;
  const struct xa_profile *profile = reading->profile;
  const char *key[] = {
      xa_keep_text(analysis, xa_profile_text(profile, profile->sample_types[index].type)),
      xa_keep_text(analysis, xa_profile_text(profile, profile->sample_types[index].unit)),
  };
  struct xa_type_row *row =
      xa_rows_get(&analysis->types, &analysis->arena, XA_KEY(key), sizeof *row);
  if (row && !row->type.name) {
    row->type = (struct xa_sample_type){key[0], key[1], is_snapshot(profile, key[0])};
  }
  return row;
}

static void add_to_sums(struct xa_reading *reading, struct xa_type_row *type, size_t index) {
  for (size_t i = 0; i < reading->profile->sample_count; i++) {
    const struct xa_stack *stack = reading->stacks[i];
    int64_t value = stack ? xa_profile_sample(reading->profile, i).values[index] : 0;
    if (value == 0) continue;
    uintptr_t key = (uintptr_t)stack;
    struct xa_stack_value *sum =
        xa_rows_get(&type->sums, &reading->analysis->arena, XA_KEY(key), sizeof *sum);
    if (sum) *sum = (struct xa_stack_value){stack, xa_sum(sum->value, value)};
  }
}

static void replace_last(struct xa_reading *reading, struct xa_type_row *type, size_t index) {
  struct xa_analysis *analysis = reading->analysis;
  uintptr_t key = (uintptr_t)reading->process;
  struct xa_last_values *last =
      xa_rows_get(&type->last, &analysis->arena, XA_KEY(key), sizeof *last);
  if (!last || reading->window->end_ns < last->time_ns) return;
  last->time_ns = reading->window->end_ns;
  last->count = 0;
  for (size_t i = 0; i < reading->profile->sample_count; i++) {
    const struct xa_stack *stack = reading->stacks[i];
    int64_t value = stack ? xa_profile_sample(reading->profile, i).values[index] : 0;
    if (value != 0 && XA_KEEP_ROOM(analysis, last->values, last->capacity, last->count + 1)) {
      last->values[last->count++] = (struct xa_stack_value){stack, value};
    }
  }
}

/* As in pprof: the type that the profile names, or else its last. */
static size_t default_index(const struct xa_profile *profile) {
  int named = xa_profile_find_type(profile, xa_profile_text(profile, profile->default_sample_type));
  return named >= 0 ? (size_t)named : profile->sample_type_count - 1;
}

void xa_read_values(struct xa_reading *reading) {
  struct xa_analysis *analysis = reading->analysis;
  size_t default_at = default_index(reading->profile);
  for (size_t i = 0; i < reading->profile->sample_type_count; i++) {
    struct xa_type_row *type = find_type(reading, i);
    if (!type) return;
    /* Where a script starts a program with sleds, the program's default is the one to show. */
    bool is_preferred = strcmp(type->type.name, XA_TYPE_WALL_TIME) == 0;
    if (i == default_at && (!analysis->default_type || is_preferred)) {
      analysis->default_type = &type->type;
    }
    (type->type.is_snapshot ? replace_last : add_to_sums)(reading, type, i);
  }
}
