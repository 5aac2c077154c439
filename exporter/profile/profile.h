/* The one in-memory profile: pprof's tables as plain arrays. Readers index them directly; writers
 * go through the functions below, which intern what repeats.
 *
 * Ids are 1-based, as in pprof, and 0 means none: id N is element N - 1 of its array. A writer
 * that runs out of memory returns 0 or false and leaves the profile valid. Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* An index into the string table. 0 is "". */
typedef uint32_t xa_string;

struct xa_value_type {
  xa_string type, unit;
};

/* Has `text`, or else `number` and `unit`. */
struct xa_label {
  xa_string key, text, unit;
  int64_t number;
};

struct xa_mapping {
  uint64_t start, limit, file_offset;
  xa_string filename, build_id;
  bool has_functions, has_filenames, has_line_numbers, has_inline_frames;
};

struct xa_function {
  xa_string name, system_name, filename;
  int64_t start_line;
};

struct xa_line {
  uint32_t function;
  int64_t line;
};

/* Its lines run from the innermost inlined function to the real one. */
struct xa_location {
  uint64_t address;
  uint32_t mapping;
  uint32_t first_line, line_count;
};

/* A view of one sample, valid until the profile is next written. */
struct xa_sample {
  const uint32_t *locations; /* Leaf first. */
  size_t location_count;
  const struct xa_label *labels;
  size_t label_count;
  const int64_t *values; /* One for each sample type. */
};

struct xa_profile {
  int64_t time_ns, duration_ns, period;
  struct xa_value_type period_type;
  xa_string default_sample_type;

  struct xa_value_type *sample_types;
  struct xa_mapping *mappings;
  struct xa_function *functions;
  struct xa_location *locations;
  struct xa_line *lines;
  xa_string *comments;
  size_t sample_type_count, mapping_count, function_count, location_count, line_count;
  size_t comment_count, string_count, sample_count;

  bool ran_out_of_memory; /* Some write failed for that reason. */

  struct xa_profile_store *store; /* Strings, samples and indexes. */
};

struct xa_profile *xa_profile_new(void);
void xa_profile_free(struct xa_profile *profile);

/* Bytes that are not UTF-8 become '?', as collectors refuse them. */
xa_string xa_profile_intern(struct xa_profile *profile, const char *text);
xa_string xa_profile_intern_bytes(struct xa_profile *profile, const char *bytes, size_t size);

/* Valid as long as the profile. */
const char *xa_profile_text(const struct xa_profile *profile, xa_string string);

/* Both return the type's index among a sample's values, or -1. Add all types before any sample. */
int xa_profile_add_type(struct xa_profile *profile, const char *type, const char *unit);
int xa_profile_find_type(const struct xa_profile *profile, const char *type);

uint32_t xa_profile_add_mapping(struct xa_profile *profile, const struct xa_mapping *mapping);
uint32_t xa_profile_add_function(struct xa_profile *profile, const struct xa_function *function);
uint32_t xa_profile_add_location(struct xa_profile *profile, uint32_t mapping, uint64_t address,
                                 const struct xa_line *lines, size_t line_count);

/* For writers that learn names last: a location that is never merged with another, and a way to
 * give it its lines, once. */
uint32_t xa_profile_add_unnamed_location(struct xa_profile *profile, uint64_t address);
bool xa_profile_name_location(struct xa_profile *profile, uint32_t location,
                              const struct xa_line *lines, size_t line_count);

/* Adds the values to the sample with the same stack and labels, or makes a new one. Sums saturate.
 * Fails if a location or a label's key is 0. */
bool xa_profile_add_sample(struct xa_profile *profile, const struct xa_sample *sample);
struct xa_sample xa_profile_sample(const struct xa_profile *profile, size_t index);

/* NULL if the sample has no such label. */
const struct xa_label *xa_profile_find_label(const struct xa_profile *profile,
                                             const struct xa_sample *sample, const char *key);

/* Comments of the form `key=value` carry the process's identity and the agent's health. */
bool xa_profile_add_comment(struct xa_profile *profile, const char *format, ...) XA_PRINTF(2, 3);

/* The value in the comment `key=value`, or NULL. */
const char *xa_profile_find_comment(const struct xa_profile *profile, const char *key);

/* How values are summed: a sum that does not fit stays at the limit instead of changing sign. */
static inline int64_t xa_saturating_add(int64_t a, int64_t b) {
  int64_t sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return a < 0 ? INT64_MIN : INT64_MAX;
}
