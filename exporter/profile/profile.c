/* A profile's life, and its tables of types and code. */
#include "exporter/profile/profile.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "exporter/profile/store.h"

struct xa_profile *xa_profile_new(void) {
  struct xa_profile *profile = xa_alloc(sizeof *profile);
  if (!profile) return NULL;
  profile->string_count = 1;
  profile->store = xa_alloc(sizeof *profile->store);
  if (profile->store) return profile;
  xa_free(profile);
  return NULL;
}

static void free_store(struct xa_profile_store *store) {
  xa_index_free(&store->mapping_index);
  xa_index_free(&store->function_index);
  xa_index_free(&store->location_index);
  xa_pool_free(&store->strings);
  xa_pool_free(&store->label_sets);
  xa_pool_free(&store->samples);
  xa_free(store->values);
  xa_free(store->scratch);
  xa_free(store);
}

void xa_profile_free(struct xa_profile *profile) {
  if (!profile) return;
  free_store(profile->store);
  xa_free(profile->sample_types);
  xa_free(profile->mappings);
  xa_free(profile->functions);
  xa_free(profile->locations);
  xa_free(profile->lines);
  xa_free(profile->comments);
  xa_free(profile);
}

void *xa_profile_scratch(struct xa_profile *profile, size_t size) {
  struct xa_profile_store *store = profile->store;
  bool reserved = xa_reserve((void *)&store->scratch, &store->scratch_size, size, 1);
  return xa_profile_got_memory(profile, reserved) ? store->scratch : NULL;
}

int xa_profile_add_type(struct xa_profile *profile, const char *type, const char *unit) {
  if (profile->sample_count > 0) return -1;
  struct xa_value_type added = {xa_profile_intern(profile, type), xa_profile_intern(profile, unit)};
  bool fits = (added.type || !*type) && (added.unit || !*unit) &&
              XA_RESERVE(profile->sample_types, profile->store->sample_type_capacity,
                         profile->sample_type_count + 1);
  if (!xa_profile_got_memory(profile, fits)) return -1;
  profile->sample_types[profile->sample_type_count] = added;
  return (int)profile->sample_type_count++;
}

int xa_profile_find_type(const struct xa_profile *profile, const char *type) {
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    if (strcmp(xa_profile_text(profile, profile->sample_types[i].type), type) == 0) return (int)i;
  }
  return -1;
}

/* The profile's address seeds the hash, so that a file cannot be written to collide with itself. */
static uint32_t hash_words(const struct xa_profile *profile, const uint64_t *words, size_t count) {
  return (uint32_t)xa_hash_bytes((uintptr_t)profile, words, count * sizeof *words);
}

struct wanted_mapping {
  const struct xa_profile *profile;
  struct xa_mapping mapping;
};

static unsigned flags_of(const struct xa_mapping *mapping) {
  return (unsigned)(mapping->has_functions | mapping->has_filenames << 1 |
                    mapping->has_line_numbers << 2 | mapping->has_inline_frames << 3);
}

static bool is_mapping(const void *argument, uint32_t id) {
  const struct wanted_mapping *wanted = argument;
  const struct xa_mapping *a = &wanted->mapping;
  const struct xa_mapping *b = &wanted->profile->mappings[id - 1];
  return a->start == b->start && a->limit == b->limit && a->file_offset == b->file_offset &&
         a->filename == b->filename && a->build_id == b->build_id && flags_of(a) == flags_of(b);
}

uint32_t xa_profile_add_mapping(struct xa_profile *profile, const struct xa_mapping *mapping) {
  struct xa_profile_store *store = profile->store;
  struct wanted_mapping wanted = {profile, *mapping};
  uint64_t words[] = {mapping->start, mapping->limit, mapping->file_offset, mapping->filename,
                      mapping->build_id};
  uint32_t hash = hash_words(profile, words, XA_LENGTH(words));
  uint32_t id = xa_index_find(&store->mapping_index, hash, is_mapping, &wanted);
  if (id != 0) return id;

  bool fits = xa_index_reserve(&store->mapping_index) &&
              XA_RESERVE(profile->mappings, store->mapping_capacity, profile->mapping_count + 1);
  if (!xa_profile_got_memory(profile, fits)) return 0;
  profile->mappings[profile->mapping_count++] = wanted.mapping;
  return xa_index_append(&store->mapping_index, hash);
}

struct wanted_function {
  const struct xa_profile *profile;
  struct xa_function function;
};

static bool is_function(const void *argument, uint32_t id) {
  const struct wanted_function *wanted = argument;
  const struct xa_function *a = &wanted->function;
  const struct xa_function *b = &wanted->profile->functions[id - 1];
  return a->name == b->name && a->system_name == b->system_name && a->filename == b->filename &&
         a->start_line == b->start_line;
}

uint32_t xa_profile_add_function(struct xa_profile *profile, const struct xa_function *function) {
  struct xa_profile_store *store = profile->store;
  struct wanted_function wanted = {profile, *function};
  uint64_t words[] = {function->name, function->system_name, function->filename,
                      (uint64_t)function->start_line};
  uint32_t hash = hash_words(profile, words, XA_LENGTH(words));
  uint32_t id = xa_index_find(&store->function_index, hash, is_function, &wanted);
  if (id != 0) return id;

  bool fits = xa_index_reserve(&store->function_index) &&
              XA_RESERVE(profile->functions, store->function_capacity, profile->function_count + 1);
  if (!xa_profile_got_memory(profile, fits)) return 0;
  profile->functions[profile->function_count++] = wanted.function;
  return xa_index_append(&store->function_index, hash);
}

struct wanted_location {
  const struct xa_profile *profile;
  uint32_t mapping;
  uint64_t address;
  const struct xa_line *lines;
  size_t line_count;
};

static uint32_t hash_location(const struct wanted_location *wanted) {
  uint64_t hash = xa_hash_mix((uintptr_t)wanted->profile, wanted->mapping);
  for (size_t i = 0; i < wanted->line_count; i++) {
    hash = xa_hash_mix(hash, wanted->lines[i].function);
    hash = xa_hash_mix(hash, (uint64_t)wanted->lines[i].line);
  }
  return (uint32_t)xa_hash_mix(hash, wanted->address);
}

static bool is_location(const void *argument, uint32_t id) {
  const struct wanted_location *wanted = argument;
  const struct xa_location *location = &wanted->profile->locations[id - 1];
  if (location->mapping != wanted->mapping || location->address != wanted->address ||
      location->line_count != wanted->line_count) {
    return false;
  }
  for (size_t i = 0; i < wanted->line_count; i++) {
    const struct xa_line *a = &wanted->lines[i];
    const struct xa_line *b = &wanted->profile->lines[location->first_line + i];
    if (a->function != b->function || a->line != b->line) return false;
  }
  return true;
}

static bool reserve_lines(struct xa_profile *profile, const struct xa_line *lines, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (lines[i].function == 0) return false;
  }
  bool fits =
      count <= UINT32_MAX - profile->line_count &&
      XA_RESERVE(profile->lines, profile->store->line_capacity, profile->line_count + count);
  return xa_profile_got_memory(profile, fits);
}

static uint32_t append_location(struct xa_profile *profile, uint32_t hash, uint32_t mapping,
                                uint64_t address) {
  struct xa_profile_store *store = profile->store;
  bool fits = xa_index_reserve(&store->location_index) &&
              XA_RESERVE(profile->locations, store->location_capacity, profile->location_count + 1);
  if (!xa_profile_got_memory(profile, fits)) return 0;
  profile->locations[profile->location_count++] =
      (struct xa_location){.address = address, .mapping = mapping};
  return xa_index_append(&store->location_index, hash);
}

uint32_t xa_profile_add_location(struct xa_profile *profile, uint32_t mapping, uint64_t address,
                                 const struct xa_line *lines, size_t line_count) {
  struct wanted_location wanted = {profile, mapping, address, lines, line_count};
  uint32_t hash = hash_location(&wanted);
  uint32_t id = xa_index_find(&profile->store->location_index, hash, is_location, &wanted);
  if (id != 0) return id;
  if (!reserve_lines(profile, lines, line_count)) return 0;
  id = append_location(profile, hash, mapping, address);
  return id != 0 && xa_profile_name_location(profile, id, lines, line_count) ? id : 0;
}

uint32_t xa_profile_add_unnamed_location(struct xa_profile *profile, uint64_t address) {
  /* Filed under a hash that no search will compute. */
  return append_location(profile, (uint32_t)xa_hash_mix(0, profile->location_count), 0, address);
}

bool xa_profile_name_location(struct xa_profile *profile, uint32_t location,
                              const struct xa_line *lines, size_t line_count) {
  if (!reserve_lines(profile, lines, line_count)) return false;
  profile->locations[location - 1].first_line = (uint32_t)profile->line_count;
  profile->locations[location - 1].line_count = (uint32_t)line_count;
  for (size_t i = 0; i < line_count; i++) profile->lines[profile->line_count++] = lines[i];
  return true;
}
