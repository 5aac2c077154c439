/* Random profiles mean the same after they are encoded and decoded, or copied. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/memory.h"
#include "exporter/pprof/decode.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/copy.h"

enum { SEEDS = 80, MOST_TYPES = 5, MOST_LINES = 3, MOST_LABELS = 3, DEEPEST = 200 };

static uint64_t state;

static uint32_t below(size_t bound) {
  return (uint32_t)(xa_hash_mix(0, ++state) % bound);
}

/* Of any length as a varint, 0 and negative included. */
static int64_t any_number(void) {
  return (int64_t)(xa_hash_mix(0, ++state) >> below(64));
}

static xa_string any_string(struct xa_profile *profile) {
  char text[256];
  snprintf(text, sizeof text, "%.*d", (int)below(200), (int)below(3));
  return xa_profile_intern(profile, text);
}

static void add_code(struct xa_profile *profile) {
  struct xa_mapping mapping = {(uint64_t)any_number(),
                               (uint64_t)any_number(),
                               (uint64_t)any_number(),
                               any_string(profile),
                               any_string(profile),
                               below(2),
                               below(2),
                               below(2),
                               below(2)};
  xa_profile_add_mapping(profile, &mapping);
  struct xa_function function = {any_string(profile), any_string(profile), any_string(profile),
                                 any_number()};
  xa_profile_add_function(profile, &function);
  struct xa_line lines[MOST_LINES];
  for (size_t i = 0; i < MOST_LINES; i++) {
    lines[i] = (struct xa_line){1 + below(profile->function_count), any_number()};
  }
  xa_profile_add_location(profile, below(profile->mapping_count + 1), (uint64_t)any_number(), lines,
                          below(MOST_LINES + 1));
}

static void add_sample(struct xa_profile *profile) {
  uint32_t stack[DEEPEST];
  int64_t values[MOST_TYPES];
  for (size_t i = 0; i < DEEPEST; i++) stack[i] = 1 + below(profile->location_count);
  for (size_t i = 0; i < MOST_TYPES; i++) values[i] = any_number();
  struct xa_label labels[MOST_LABELS] = {
      {.key = xa_profile_intern(profile, "text"), .text = any_string(profile)},
      {.key = xa_profile_intern(profile, "bare"), .number = any_number()},
      {.key = xa_profile_intern(profile, "unit"), .unit = any_string(profile), .number = 1},
  };
  struct xa_sample sample = {stack, below(below(10) ? 4 : DEEPEST), labels, below(MOST_LABELS + 1),
                             values};
  xa_profile_add_sample(profile, &sample);
}

static struct xa_profile *random_profile(uint64_t seed) {
  state = seed << 32;
  struct xa_profile *profile = xa_profile_new();
  for (uint32_t i = 1 + below(MOST_TYPES); i > 0; i--) {
    const char *name = xa_profile_text(profile, any_string(profile));
    xa_profile_add_type(profile, name, below(2) ? "count" : "");
  }
  for (uint32_t i = 1 + below(200); i > 0; i--) add_code(profile);
  for (uint32_t i = below(60); i > 0; i--) add_sample(profile);
  for (uint32_t i = below(3); i > 0; i--) xa_profile_add_comment(profile, "key=%u", below(9));
  profile->time_ns = any_number();
  profile->duration_ns = any_number();
  profile->period = any_number();
  profile->period_type = (struct xa_value_type){any_string(profile), any_string(profile)};
  profile->default_sample_type = any_string(profile);
  return profile;
}

#define TEXT(string) xa_profile_text(profile, string)

static void print_location(struct xa_buffer *out, const struct xa_profile *profile, uint32_t id) {
  const struct xa_location *location = &profile->locations[id - 1];
  xa_buffer_printf(out, "\n at %" PRIx64, location->address);
  if (location->mapping) {
    const struct xa_mapping *in = &profile->mappings[location->mapping - 1];
    xa_buffer_printf(out, " in %" PRIx64 " %" PRIx64 " %" PRIx64 " %s %s %d%d%d%d", in->start,
                     in->limit, in->file_offset, TEXT(in->filename), TEXT(in->build_id),
                     in->has_functions, in->has_filenames, in->has_line_numbers,
                     in->has_inline_frames);
  }
  for (size_t i = 0; i < location->line_count; i++) {
    const struct xa_line *line = &profile->lines[location->first_line + i];
    const struct xa_function *function = &profile->functions[line->function - 1];
    xa_buffer_printf(out, " %s %s %s %" PRId64 " %" PRId64, TEXT(function->name),
                     TEXT(function->system_name), TEXT(function->filename), function->start_line,
                     line->line);
  }
}

static void print_sample(struct xa_buffer *out, const struct xa_profile *profile, size_t index) {
  static const char *const keys[] = {"text", "bare", "unit"};
  struct xa_sample sample = xa_profile_sample(profile, index);
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    xa_buffer_printf(out, "\n%" PRId64, sample.values[i]);
  }
  for (size_t i = 0; i < XA_LENGTH(keys); i++) {
    const struct xa_label *label = xa_profile_find_label(profile, &sample, keys[i]);
    if (!label) continue;
    xa_buffer_printf(out, " %s=%s %" PRId64 " %s", keys[i], TEXT(label->text), label->number,
                     TEXT(label->unit));
  }
  for (size_t i = 0; i < sample.location_count; i++) {
    print_location(out, profile, sample.locations[i]);
  }
}

/* All that the profile means, and none of its ids. */
static struct xa_buffer print(const struct xa_profile *profile) {
  struct xa_buffer out = {0};
  xa_buffer_printf(&out, "%" PRId64 " %" PRId64 " %" PRId64 " %s %s %s", profile->time_ns,
                   profile->duration_ns, profile->period, TEXT(profile->period_type.type),
                   TEXT(profile->period_type.unit), TEXT(profile->default_sample_type));
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    const struct xa_value_type *type = &profile->sample_types[i];
    xa_buffer_printf(&out, " %s/%s", TEXT(type->type), TEXT(type->unit));
  }
  for (size_t i = 0; i < profile->comment_count; i++) {
    xa_buffer_printf(&out, " %s", TEXT(profile->comments[i]));
  }
  for (size_t i = 0; i < profile->sample_count; i++) print_sample(&out, profile, i);
  return out;
}

static struct xa_profile *through_pprof(const struct xa_profile *profile) {
  struct xa_buffer bytes = {0};
  cr_assert(xa_pprof_encode(profile, &bytes));
  struct xa_pprof_error error = {0};
  struct xa_profile *decoded = xa_pprof_decode(bytes.data, bytes.size, &error);
  cr_assert(decoded, "%s", error.text);
  xa_buffer_free(&bytes);
  return decoded;
}

static struct xa_profile *through_copier(const struct xa_profile *profile) {
  struct xa_profile *copy = xa_profile_new();
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    const struct xa_value_type *type = &profile->sample_types[i];
    xa_profile_add_type(copy, TEXT(type->type), TEXT(type->unit));
  }
  struct xa_copier *copier = xa_copier_new(copy, profile);
  copy->time_ns = profile->time_ns;
  copy->duration_ns = profile->duration_ns;
  copy->period = profile->period;
  copy->period_type = (struct xa_value_type){xa_copy_string(copier, profile->period_type.type),
                                             xa_copy_string(copier, profile->period_type.unit)};
  for (size_t i = 0; i < profile->comment_count; i++) {
    xa_profile_add_comment(copy, "%s", TEXT(profile->comments[i]));
  }
  copy->default_sample_type = xa_copy_string(copier, profile->default_sample_type);
  for (size_t i = 0; i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    xa_copy_sample(copier, &sample);
  }
  xa_copier_free(copier);
  return copy;
}

static void expect_same_after(struct xa_profile *(*transform)(const struct xa_profile *)) {
  for (uint64_t seed = 1; seed <= SEEDS; seed++) {
    struct xa_profile *original = random_profile(seed);
    struct xa_profile *result = transform(original);
    struct xa_buffer before = print(original);
    struct xa_buffer after = print(result);
    cr_assert(strcmp(before.data, after.data) == 0, "seed %" PRIu64, seed);
    xa_buffer_free(&before);
    xa_buffer_free(&after);
    xa_profile_free(original);
    xa_profile_free(result);
  }
  cr_expect_eq(xa_memory_used(), 0);
}

Test(round_trip, encoding_and_decoding_keep_the_meaning) {
  expect_same_after(through_pprof);
}

Test(round_trip, copying_keeps_the_meaning) {
  expect_same_after(through_copier);
}

Test(round_trip, short_memory_gives_a_whole_answer_or_none) {
  struct xa_profile *profile = random_profile(1);
  struct xa_buffer whole = {0};
  cr_assert(xa_pprof_encode(profile, &whole));
  size_t used = xa_memory_used();
  bool encoded = false;
  for (size_t room = 0; !encoded; room += 3001) {
    xa_memory_set_limit(used + room);
    struct xa_buffer bytes = {0};
    encoded = xa_pprof_encode(profile, &bytes);
    if (encoded) cr_assert_eq(bytes.size, whole.size);
    xa_buffer_free(&bytes);

    struct xa_pprof_error error;
    struct xa_profile *decoded = xa_pprof_decode(whole.data, whole.size, &error);
    if (decoded) cr_assert_eq(decoded->sample_count, profile->sample_count);
    if (!decoded) cr_assert_str_eq(error.text, "not enough memory to read it");
    xa_profile_free(decoded);
    cr_assert_eq(xa_memory_used(), used);
  }
  xa_buffer_free(&whole);
  xa_profile_free(profile);
}
