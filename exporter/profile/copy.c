#include "exporter/profile/copy.h"

#include "base/memory.h"

struct xa_copier {
  struct xa_profile *to;
  const struct xa_profile *from;

  /* By id in `from`: the id in `to`, or 0 until it is copied. */
  uint32_t *strings, *mappings, *functions, *locations;

  uint32_t *stack;
  struct xa_label *labels;
  struct xa_line *lines;
  size_t stack_capacity, label_capacity, line_capacity;
};

xa_string xa_copy_string(struct xa_copier *copier, xa_string string) {
  xa_string *copy = &copier->strings[string];
  if (*copy == 0) *copy = xa_profile_intern(copier->to, xa_profile_text(copier->from, string));
  return *copy;
}

/* Unlike xa_copy_string(), tells a failure from "". */
static bool translate(struct xa_copier *copier, xa_string *string) {
  if (*string == 0) return true;
  *string = xa_copy_string(copier, *string);
  return *string != 0;
}

static uint32_t copy_mapping(struct xa_copier *copier, uint32_t id) {
  if (copier->mappings[id] != 0) return copier->mappings[id];
  struct xa_mapping mapping = copier->from->mappings[id - 1];
  if (translate(copier, &mapping.filename) && translate(copier, &mapping.build_id)) {
    copier->mappings[id] = xa_profile_add_mapping(copier->to, &mapping);
  }
  return copier->mappings[id];
}

uint32_t xa_copy_function(struct xa_copier *copier, uint32_t id) {
  if (copier->functions[id] != 0) return copier->functions[id];
  struct xa_function function = copier->from->functions[id - 1];
  if (translate(copier, &function.name) && translate(copier, &function.system_name) &&
      translate(copier, &function.filename)) {
    copier->functions[id] = xa_profile_add_function(copier->to, &function);
  }
  return copier->functions[id];
}

uint32_t xa_copy_location(struct xa_copier *copier, uint32_t location) {
  if (copier->locations[location] != 0) return copier->locations[location];
  const struct xa_location *original = &copier->from->locations[location - 1];
  uint32_t mapping = original->mapping ? copy_mapping(copier, original->mapping) : 0;
  if (original->mapping && !mapping) return 0;
  if (!XA_RESERVE(copier->lines, copier->line_capacity, original->line_count)) return 0;
  for (size_t i = 0; i < original->line_count; i++) {
    struct xa_line line = copier->from->lines[original->first_line + i];
    copier->lines[i] = (struct xa_line){xa_copy_function(copier, line.function), line.line};
  }
  copier->locations[location] = xa_profile_add_location(copier->to, mapping, original->address,
                                                        copier->lines, original->line_count);
  return copier->locations[location];
}

const uint32_t *xa_copy_stack(struct xa_copier *copier, const struct xa_sample *sample) {
  /* One more, so that an empty stack is not NULL. */
  if (!XA_RESERVE(copier->stack, copier->stack_capacity, sample->location_count + 1)) return NULL;
  for (size_t i = 0; i < sample->location_count; i++) {
    copier->stack[i] = xa_copy_location(copier, sample->locations[i]);
    if (copier->stack[i] == 0) return NULL;
  }
  return copier->stack;
}

bool xa_copy_sample(struct xa_copier *copier, const struct xa_sample *sample) {
  if (!XA_RESERVE(copier->labels, copier->label_capacity, sample->label_count)) return false;
  for (size_t i = 0; i < sample->label_count; i++) {
    struct xa_label *label = &copier->labels[i];
    *label = sample->labels[i];
    if (!translate(copier, &label->key) || !translate(copier, &label->text) ||
        !translate(copier, &label->unit)) {
      return false;
    }
  }
  struct xa_sample copy = *sample;
  copy.labels = copier->labels;
  copy.locations = xa_copy_stack(copier, sample);
  return copy.locations && xa_profile_add_sample(copier->to, &copy);
}

static uint32_t *new_id_map(size_t count) {
  return xa_alloc((count + 1) * sizeof(uint32_t));
}

struct xa_copier *xa_copier_new(struct xa_profile *to, const struct xa_profile *from) {
  struct xa_copier *copier = xa_alloc(sizeof *copier);
  if (!copier) return NULL;
  *copier = (struct xa_copier){
      .to = to,
      .from = from,
      .strings = new_id_map(from->string_count),
      .mappings = new_id_map(from->mapping_count),
      .functions = new_id_map(from->function_count),
      .locations = new_id_map(from->location_count),
  };
  if (copier->strings && copier->mappings && copier->functions && copier->locations &&
      (from->mapping_count == 0 || copy_mapping(copier, 1) != 0)) {
    return copier;
  }
  xa_copier_free(copier);
  return NULL;
}

void xa_copier_free(struct xa_copier *copier) {
  if (!copier) return;
  xa_free(copier->strings);
  xa_free(copier->mappings);
  xa_free(copier->functions);
  xa_free(copier->locations);
  xa_free(copier->stack);
  xa_free(copier->labels);
  xa_free(copier->lines);
  xa_free(copier);
}
