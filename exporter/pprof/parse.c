/* Tables may come in any order, so the message is walked once for each level of reference:
 * strings, then what names strings, then locations, then samples. Skipping a field is cheap.
 * The first fault is kept and ends the walk, so a reader of one row need not stop at it. */
#include "exporter/pprof/parse.h"

#include <string.h>

#include "base/memory.h"
#include "exporter/pprof/id_map.h"
#include "exporter/pprof/wire.h"
#include "proto/profile.pb.h"

enum {
  MOST_SAMPLE_TYPES = 256,
  LAST_ROW_TAG = xa_pb_Mapping_has_inline_frames_tag,
  LONGEST_COMMENTS = 16 << 20, /* Many comments may name one long string. */
};

static const char no_memory[] = "not enough memory to read it";
static const char foreign[] = "not a pprof profile";
static const char malformed[] = "corrupt profile: a field is malformed";

struct parser {
  struct xa_profile *profile;
  const char *fault;
  size_t comment_bytes;

  xa_string *strings;
  size_t string_count, string_capacity;
  struct xa_id_map mappings, functions, locations;

  /* Parts of the row being read. */
  struct xa_line *lines;
  struct xa_label *labels;
  uint32_t *stack;
  size_t line_capacity, label_capacity, stack_capacity;
  int64_t values[MOST_SAMPLE_TYPES];
};

/* The numeric fields of a row, by tag. */
struct row {
  uint64_t at[LAST_ROW_TAG + 1];
};

static bool require(struct parser *parser, bool condition, const char *fault) {
  if (!condition && !parser->fault) parser->fault = fault;
  return condition;
}

static bool next_field(struct parser *parser, struct xa_wire *wire, struct xa_wire_field *field) {
  if (!parser->fault && xa_wire_next(wire, field)) return true;
  require(parser, wire->fault == XA_WIRE_SOUND, malformed);
  return false;
}

static struct xa_wire body_of(struct parser *parser, const struct xa_wire_field *field) {
  require(parser, field->type == XA_WIRE_BYTES, malformed);
  return field->body;
}

static uint64_t number_of(struct parser *parser, const struct xa_wire_field *field) {
  require(parser, field->type == XA_WIRE_VARINT, malformed);
  return field->number;
}

/* Takes the next number from a list, packed or not. */
static bool next_number(struct parser *parser, struct xa_wire_field *list, uint64_t *number) {
  bool is_list = list->type == XA_WIRE_BYTES || list->type == XA_WIRE_VARINT;
  return xa_wire_left(&list->body) > 0 &&
         require(parser, is_list && xa_wire_varint(&list->body, number), malformed);
}

/* Reads the fields up to `last_tag`, which must be numbers. */
static struct row read_row(struct parser *parser, const struct xa_wire_field *message,
                           uint32_t last_tag) {
  struct row row = {0};
  struct xa_wire wire = body_of(parser, message);
  for (struct xa_wire_field field; next_field(parser, &wire, &field);) {
    if (field.tag <= last_tag) row.at[field.tag] = number_of(parser, &field);
  }
  return row;
}

static xa_string string_at(struct parser *parser, uint64_t index) {
  bool exists = index < parser->string_count;
  require(parser, exists, "corrupt profile: it names a string that it does not hold");
  return exists ? parser->strings[index] : 0;
}

static void remember(struct parser *parser, struct xa_id_map *map, uint64_t theirs, uint32_t ours) {
  require(parser, ours != 0 && xa_id_map_add(map, theirs, ours), no_memory);
}

static void read_string(struct parser *parser, const struct xa_wire_field *field) {
  size_t size = xa_wire_left(&field->body);
  if (!require(parser, field->type == XA_WIRE_BYTES, foreign)) return;
  if (!require(parser, parser->string_count > 0 || size == 0, foreign)) return;
  xa_string string = xa_profile_intern_bytes(parser->profile, (const char *)field->body.next, size);
  bool fits = (string != 0 || size == 0) &&
              XA_RESERVE(parser->strings, parser->string_capacity, parser->string_count + 1);
  if (require(parser, fits, no_memory)) parser->strings[parser->string_count++] = string;
}

static struct xa_value_type read_value_type(struct parser *parser,
                                            const struct xa_wire_field *message) {
  struct row row = read_row(parser, message, xa_pb_ValueType_unit_tag);
  return (struct xa_value_type){.type = string_at(parser, row.at[xa_pb_ValueType_type_tag]),
                                .unit = string_at(parser, row.at[xa_pb_ValueType_unit_tag])};
}

static void read_sample_type(struct parser *parser, const struct xa_wire_field *message) {
  struct xa_profile *profile = parser->profile;
  struct xa_value_type type = read_value_type(parser, message);
  require(parser, profile->sample_type_count < MOST_SAMPLE_TYPES,
          "too large: the limit is 256 sample types");
  int index = xa_profile_add_type(profile, xa_profile_text(profile, type.type),
                                  xa_profile_text(profile, type.unit));
  require(parser, index >= 0, no_memory);
}

static void read_mapping(struct parser *parser, const struct xa_wire_field *message) {
  struct row row = read_row(parser, message, xa_pb_Mapping_has_inline_frames_tag);
  struct xa_mapping mapping = {
      .start = row.at[xa_pb_Mapping_memory_start_tag],
      .limit = row.at[xa_pb_Mapping_memory_limit_tag],
      .file_offset = row.at[xa_pb_Mapping_file_offset_tag],
      .filename = string_at(parser, row.at[xa_pb_Mapping_filename_tag]),
      .build_id = string_at(parser, row.at[xa_pb_Mapping_build_id_tag]),
      .has_functions = row.at[xa_pb_Mapping_has_functions_tag] != 0,
      .has_filenames = row.at[xa_pb_Mapping_has_filenames_tag] != 0,
      .has_line_numbers = row.at[xa_pb_Mapping_has_line_numbers_tag] != 0,
      .has_inline_frames = row.at[xa_pb_Mapping_has_inline_frames_tag] != 0,
  };
  remember(parser, &parser->mappings, row.at[xa_pb_Mapping_id_tag],
           xa_profile_add_mapping(parser->profile, &mapping));
}

static void read_function(struct parser *parser, const struct xa_wire_field *message) {
  struct row row = read_row(parser, message, xa_pb_Function_start_line_tag);
  struct xa_function function = {
      .name = string_at(parser, row.at[xa_pb_Function_name_tag]),
      .system_name = string_at(parser, row.at[xa_pb_Function_system_name_tag]),
      .filename = string_at(parser, row.at[xa_pb_Function_filename_tag]),
      .start_line = (int64_t)row.at[xa_pb_Function_start_line_tag],
  };
  remember(parser, &parser->functions, row.at[xa_pb_Function_id_tag],
           xa_profile_add_function(parser->profile, &function));
}

static void read_comments(struct parser *parser, struct xa_wire_field *list) {
  for (uint64_t index; !parser->fault && next_number(parser, list, &index);) {
    const char *text = xa_profile_text(parser->profile, string_at(parser, index));
    parser->comment_bytes += strlen(text) + 1;
    require(parser, parser->comment_bytes <= LONGEST_COMMENTS,
            "too large: the limit is 16 MiB of comments");
    require(parser, xa_profile_add_comment(parser->profile, "%s", text), no_memory);
  }
}

/* Reads the fields that refer to nothing but strings. */
static void read_simple_field(struct parser *parser, struct xa_wire_field *field) {
  struct xa_profile *profile = parser->profile;
  switch (field->tag) {
    case xa_pb_Profile_sample_type_tag:
      read_sample_type(parser, field);
      break;
    case xa_pb_Profile_mapping_tag:
      read_mapping(parser, field);
      break;
    case xa_pb_Profile_function_tag:
      read_function(parser, field);
      break;
    case xa_pb_Profile_time_nanos_tag:
      /* Two profiles end to end parse as one, with the second's ids all meaning something else. */
      require(parser, profile->time_ns == 0, "corrupt profile: it is several profiles joined");
      profile->time_ns = (int64_t)number_of(parser, field);
      break;
    case xa_pb_Profile_duration_nanos_tag:
      profile->duration_ns = (int64_t)number_of(parser, field);
      break;
    case xa_pb_Profile_period_type_tag:
      profile->period_type = read_value_type(parser, field);
      break;
    case xa_pb_Profile_period_tag:
      profile->period = (int64_t)number_of(parser, field);
      break;
    case xa_pb_Profile_comment_tag:
      read_comments(parser, field);
      break;
    case xa_pb_Profile_default_sample_type_tag:
      profile->default_sample_type = string_at(parser, number_of(parser, field));
      break;
    default:
      break;
  }
}

static struct xa_line read_line(struct parser *parser, const struct xa_wire_field *message) {
  struct row row = read_row(parser, message, xa_pb_Line_line_tag);
  uint32_t function = xa_id_map_find(&parser->functions, row.at[xa_pb_Line_function_id_tag]);
  require(parser, function != 0, "corrupt profile: a line names a function that it does not hold");
  return (struct xa_line){function, (int64_t)row.at[xa_pb_Line_line_tag]};
}

static void read_location(struct parser *parser, const struct xa_wire_field *message) {
  struct row row = read_row(parser, message, xa_pb_Location_address_tag);
  size_t count = 0;
  struct xa_wire wire = message->body;
  for (struct xa_wire_field field; next_field(parser, &wire, &field);) {
    if (field.tag == xa_pb_Location_line_tag &&
        require(parser, XA_RESERVE(parser->lines, parser->line_capacity, count + 1), no_memory)) {
      parser->lines[count++] = read_line(parser, &field);
    }
  }
  /* An unknown mapping is none, as in pprof itself. */
  uint32_t mapping = xa_id_map_find(&parser->mappings, row.at[xa_pb_Location_mapping_id_tag]);
  uint64_t address = row.at[xa_pb_Location_address_tag];
  remember(parser, &parser->locations, row.at[xa_pb_Location_id_tag],
           xa_profile_add_location(parser->profile, mapping, address, parser->lines, count));
}

static void read_stack(struct parser *parser, struct xa_wire_field *list, size_t *depth) {
  size_t most = *depth + xa_wire_left(&list->body);
  if (!require(parser, XA_RESERVE(parser->stack, parser->stack_capacity, most), no_memory)) return;
  for (uint64_t id; next_number(parser, list, &id);) {
    uint32_t location = xa_id_map_find(&parser->locations, id);
    require(parser, location != 0,
            "corrupt profile: a sample names a location that it does not hold");
    parser->stack[(*depth)++] = location;
  }
}

static void read_values(struct parser *parser, struct xa_wire_field *list, size_t *count) {
  for (uint64_t value; next_number(parser, list, &value); ++*count) {
    if (*count < MOST_SAMPLE_TYPES) parser->values[*count] = (int64_t)value;
  }
}

static void read_label(struct parser *parser, const struct xa_wire_field *message, size_t *count) {
  struct row row = read_row(parser, message, xa_pb_Label_num_unit_tag);
  struct xa_label label = {
      .key = string_at(parser, row.at[xa_pb_Label_key_tag]),
      .text = string_at(parser, row.at[xa_pb_Label_str_tag]),
      .unit = string_at(parser, row.at[xa_pb_Label_num_unit_tag]),
      .number = (int64_t)row.at[xa_pb_Label_num_tag],
  };
  if (label.key != 0 &&
      require(parser, XA_RESERVE(parser->labels, parser->label_capacity, *count + 1), no_memory)) {
    parser->labels[(*count)++] = label;
  }
}

static void read_sample(struct parser *parser, const struct xa_wire_field *message) {
  struct xa_sample sample = {.values = parser->values};
  size_t value_count = 0;
  struct xa_wire wire = body_of(parser, message);
  for (struct xa_wire_field field; next_field(parser, &wire, &field);) {
    if (field.tag == xa_pb_Sample_location_id_tag)
      read_stack(parser, &field, &sample.location_count);
    if (field.tag == xa_pb_Sample_value_tag) read_values(parser, &field, &value_count);
    if (field.tag == xa_pb_Sample_label_tag) read_label(parser, &field, &sample.label_count);
  }
  require(parser, value_count > 0 && value_count == parser->profile->sample_type_count,
          "corrupt profile: a sample's values do not match the sample types");
  sample.locations = parser->stack;
  sample.labels = parser->labels;
  if (!parser->fault) require(parser, xa_profile_add_sample(parser->profile, &sample), no_memory);
}

/* The first walk, which also tells a cut profile from something else altogether. */
static void read_strings(struct parser *parser, struct xa_wire wire) {
  size_t table_rows = 0;
  for (struct xa_wire_field field; !parser->fault && xa_wire_next(&wire, &field);) {
    if (field.tag == xa_pb_Profile_string_table_tag) read_string(parser, &field);
    table_rows += field.tag <= xa_pb_Profile_string_table_tag && field.type == XA_WIRE_BYTES;
  }
  require(parser, table_rows > 0, foreign);
  require(parser, wire.fault != XA_WIRE_TRUNCATED, "truncated profile: it ends inside a field");
  require(parser, wire.fault != XA_WIRE_MALFORMED, malformed);
  require(parser, parser->string_count > 0, "truncated or not a pprof profile: it has no strings");
}

static void seal(struct parser *parser, struct xa_id_map *map) {
  require(parser, xa_id_map_seal(map), "corrupt profile: an id is 0 or is used twice");
}

static void read_profile(struct parser *parser, struct xa_wire message) {
  struct xa_wire_field field;
  read_strings(parser, message);
  for (struct xa_wire wire = message; next_field(parser, &wire, &field);) {
    read_simple_field(parser, &field);
  }
  seal(parser, &parser->mappings);
  seal(parser, &parser->functions);
  for (struct xa_wire wire = message; next_field(parser, &wire, &field);) {
    if (field.tag == xa_pb_Profile_location_tag) read_location(parser, &field);
  }
  seal(parser, &parser->locations);
  for (struct xa_wire wire = message; next_field(parser, &wire, &field);) {
    if (field.tag == xa_pb_Profile_sample_tag) read_sample(parser, &field);
  }
}

const char *xa_pprof_parse(const void *bytes, size_t size, struct xa_profile *profile) {
  struct parser parser = {.profile = profile};
  read_profile(&parser, (struct xa_wire){.next = bytes, .end = (const uint8_t *)bytes + size});
  xa_id_map_free(&parser.mappings);
  xa_id_map_free(&parser.functions);
  xa_id_map_free(&parser.locations);
  xa_free(parser.strings);
  xa_free(parser.lines);
  xa_free(parser.labels);
  xa_free(parser.stack);
  return parser.fault;
}
