#include "exporter/backends/size.h"

#include <string.h>

/* The longest encodings, with their tags and lengths. */
enum {
  HEADER = 256,
  STRING = 5,
  COMMENT = 4,
  MAPPING = 55,
  FUNCTION = 29,
  LOCATION = 23,
  LINE = 17,
  SAMPLE = 10,
  FRAME = 3,
  VALUE = 9,
  LABEL = 10,
};

static size_t size_of_string(const struct xa_profile *profile, xa_string string) {
  return STRING + strlen(xa_profile_text(profile, string));
}

size_t xa_size_of_tables(struct xa_size_meter *meter, const struct xa_profile *profile) {
  while (meter->strings_seen < profile->string_count) {
    meter->string_bytes += size_of_string(profile, (xa_string)meter->strings_seen++);
  }
  return HEADER + meter->string_bytes + (profile->comment_count * COMMENT) +
         (profile->mapping_count * MAPPING) + (profile->function_count * FUNCTION) +
         (profile->location_count * LOCATION) + (profile->line_count * LINE);
}

size_t xa_size_of_location(const struct xa_profile *profile, uint32_t id) {
  const struct xa_location *location = &profile->locations[id - 1];
  size_t size = LOCATION;
  if (location->mapping) {
    const struct xa_mapping *mapping = &profile->mappings[location->mapping - 1];
    size += MAPPING + size_of_string(profile, mapping->filename) +
            size_of_string(profile, mapping->build_id);
  }
  for (size_t i = 0; i < location->line_count; i++) {
    const struct xa_line *line = &profile->lines[location->first_line + i];
    const struct xa_function *function = &profile->functions[line->function - 1];
    size += LINE + FUNCTION + size_of_string(profile, function->name) +
            size_of_string(profile, function->system_name) +
            size_of_string(profile, function->filename);
  }
  return size;
}

size_t xa_size_of_sample(size_t frames, size_t values, size_t labels) {
  return SAMPLE + (frames * FRAME) + (values * VALUE) + (labels * LABEL);
}
