/* Turns a profile's samples into the analysis's own stacks, which are the same object in every
 * profile, and applies the label filter. */
#include <inttypes.h>
#include <string.h>

#include "analysis/core/reading.h"
#include "base/memory.h"
#include "exporter/profile/names.h"

enum {
  DEFAULT_STACK_MEMORY = 256 << 20,
  MAX_DEPTH = 4096,
  MAX_LABEL_VALUES = 1000,
};

/* The frames of one location, innermost first; made when a sample first needs them. */
struct expansion {
  const struct xa_stack_frame **frames;
  size_t count;
};

static const struct xa_stack_frame *intern_frame(struct xa_analysis *analysis, const char *name,
                                                 const char *file, int64_t line) {
  struct xa_function_row *function =
      xa_rows_get(&analysis->functions, &analysis->arena, xa_text_key(name), sizeof *function);
  if (!function) return NULL;
  if (!function->name) {
    function->name = xa_row_key(function);
    function->index = (uint32_t)(analysis->functions.count - 1);
  }
  file = xa_keep_text(analysis, file);
  uint64_t key[] = {function->index, (uintptr_t)file, (uint64_t)line};
  struct xa_stack_frame *frame =
      xa_rows_get(&analysis->frames, &analysis->arena, XA_KEY(key), sizeof *frame);
  if (frame) *frame = (struct xa_stack_frame){function->name, file, line, function->index};
  return frame;
}

/* The offset in the file, unlike the address, is the same in every process. */
static const char *name_by_address(struct xa_reading *reading, const struct xa_location *location) {
  const struct xa_profile *profile = reading->profile;
  const struct xa_mapping *mapping =
      location->mapping ? &profile->mappings[location->mapping - 1] : NULL;
  if (!mapping || !mapping->filename) {
    return xa_keep_printf(reading->analysis, "0x%" PRIx64, location->address);
  }
  return xa_keep_printf(reading->analysis, "%s+0x%" PRIx64,
                        basename(xa_profile_text(profile, mapping->filename)),
                        location->address - mapping->start + mapping->file_offset);
}

static const struct xa_stack_frame *frame_of(struct xa_reading *reading,
                                             const struct xa_location *location, size_t index) {
  const struct xa_profile *profile = reading->profile;
  struct xa_line line = {0};
  struct xa_function function = {0};
  if (index < location->line_count) line = profile->lines[location->first_line + index];
  if (line.function) function = profile->functions[line.function - 1];
  xa_string name = function.name ? function.name : function.system_name;
  return intern_frame(reading->analysis,
                      name ? xa_profile_text(profile, name) : name_by_address(reading, location),
                      xa_profile_text(profile, function.filename), line.line);
}

static void expand(struct xa_reading *reading, const struct xa_location *location,
                   struct expansion *expansion) {
  size_t count = XA_MAX(location->line_count, 1);
  expansion->frames = XA_ARENA_NEW(&reading->scratch, const struct xa_stack_frame *, count);
  for (size_t i = 0; expansion->frames && i < count; i++) {
    const struct xa_stack_frame *frame = frame_of(reading, location, i);
    if (frame) expansion->frames[expansion->count++] = frame;
  }
}

static struct xa_key key_of(const struct xa_stack_frame **frames, size_t depth) {
  return (struct xa_key){(const void *)frames, depth * sizeof(const struct xa_stack_frame *)};
}

/* `frames` has room for two at least. */
static const struct xa_stack *intern_stack(struct xa_analysis *analysis,
                                           const struct xa_stack_frame **frames, size_t depth) {
  struct xa_stack *stack = xa_rows_find(&analysis->stacks, key_of(frames, depth));
  if (stack) return stack;
  size_t limit = analysis->options.stack_memory;
  if (analysis->stack_bytes >= (limit ? limit : DEFAULT_STACK_MEMORY) && depth > 1) {
    frames[1] = intern_frame(analysis, "[other callers]", "", 0);
    depth = 2;
    analysis->folded_count++;
  }
  if (analysis->arena.failed) return NULL;
  size_t used = analysis->arena.used;
  stack = xa_rows_get(&analysis->stacks, &analysis->arena, key_of(frames, depth), sizeof *stack);
  if (stack) *stack = (struct xa_stack){(const void *)xa_row_key(stack), depth};
  analysis->stack_bytes += analysis->arena.used - used;
  return stack;
}

static const struct xa_stack *stack_of(struct xa_reading *reading, const struct xa_sample *sample,
                                       struct expansion *expansions,
                                       const struct xa_stack_frame **frames) {
  size_t depth = 0;
  for (size_t i = 0; i < sample->location_count && depth <= MAX_DEPTH; i++) {
    size_t index = sample->locations[i] - 1;
    struct expansion *expansion = &expansions[index];
    if (!expansion->frames) expand(reading, &reading->profile->locations[index], expansion);
    for (size_t j = 0; j < expansion->count && depth <= MAX_DEPTH; j++) {
      frames[depth++] = expansion->frames[j];
    }
  }
  if (depth > MAX_DEPTH) frames[MAX_DEPTH] = intern_frame(reading->analysis, "[truncated]", "", 0);
  if (depth == 0) frames[depth++] = intern_frame(reading->analysis, "[no stack]", "", 0);
  return intern_stack(reading->analysis, frames, depth);
}

static bool has_wanted_value(const struct xa_reading *reading, const struct xa_sample *sample,
                             const char *key) {
  const struct xa_analysis_options *options = &reading->analysis->options;
  const struct xa_label *label = xa_profile_find_label(reading->profile, sample, key);
  if (!label) return false;
  struct xa_digits digits;
  const char *value = xa_label_as_text(reading->profile, label, &digits);
  for (size_t i = 0; i < options->label_count; i++) {
    const struct xa_label_filter *filter = &options->labels[i];
    if (strcmp(filter->key, key) == 0 && strcmp(filter->value, value) == 0) return true;
  }
  return false;
}

/* The key of a filter that the sample fails, or NULL. */
static const char *failed_key(const struct xa_reading *reading, const struct xa_sample *sample) {
  const struct xa_analysis_options *options = &reading->analysis->options;
  for (size_t i = 0; i < options->label_count; i++) {
    if (!has_wanted_value(reading, sample, options->labels[i].key)) return options->labels[i].key;
  }
  return NULL;
}

/* A counted call does not know its thread's labels, so it may be one of those asked for. */
static bool might_match(const struct xa_profile *profile, const struct xa_sample *sample,
                        const char *key) {
  return xa_profile_find_label(profile, sample, XA_LABEL_MODE) &&
         !xa_profile_find_label(profile, sample, key);
}

/* `last_key`, by the text of a value, spares nearly every look-up. */
static void note_labels(struct xa_reading *reading, const struct xa_sample *sample,
                        xa_string *last_key) {
  struct xa_analysis *analysis = reading->analysis;
  for (size_t i = 0; i < sample->label_count && analysis->labels.count < MAX_LABEL_VALUES; i++) {
    const struct xa_label *label = &sample->labels[i];
    if (!label->text || last_key[label->text] == label->key) continue;
    last_key[label->text] = label->key;
    const char *key = xa_profile_text(reading->profile, label->key);
    if (!strcmp(key, XA_LABEL_SPAN_ID) || !strcmp(key, XA_LABEL_ROOT_SPAN_ID)) continue;
    struct xa_label_value pair = {
        xa_keep_text(analysis, key),
        xa_keep_text(analysis, xa_profile_text(reading->profile, label->text))};
    struct xa_label_value *row =
        xa_rows_get(&analysis->labels, &analysis->arena, XA_KEY(pair), sizeof *row);
    if (row) *row = pair;
  }
}

void xa_read_stacks(struct xa_reading *reading) {
  const struct xa_profile *profile = reading->profile;
  struct xa_arena *scratch = &reading->scratch;
  reading->stacks = XA_ARENA_NEW(scratch, const struct xa_stack *, profile->sample_count);
  struct expansion *expansions = XA_ARENA_NEW(scratch, struct expansion, profile->location_count);
  const struct xa_stack_frame **frames =
      XA_ARENA_NEW(scratch, const struct xa_stack_frame *, MAX_DEPTH + 1);
  xa_string *last_key = XA_ARENA_NEW(scratch, xa_string, profile->string_count);

  for (size_t i = 0; i < profile->sample_count && !scratch->failed; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    note_labels(reading, &sample, last_key);
    const char *key = failed_key(reading, &sample);
    if (!key) {
      reading->stacks[i] = stack_of(reading, &sample, expansions, frames);
    } else if (might_match(profile, &sample, key)) {
      const struct xa_stack *stack = stack_of(reading, &sample, expansions, frames);
      if (stack) xa_function_of(reading->analysis, stack->frames[0])->calls_may_be_short = true;
    }
  }
}
