/* Protocol buffers may be concatenated, so the tables go out one row at a time, each as a field of
 * the profile, and no message is ever whole in memory. */
#include "exporter/pprof/encode.h"

#include <pb_encode.h>
#include <string.h>

#include "base/memory.h"
#include "exporter/pprof/gzip.h"
#include "proto/profile.pb.h"

enum { LONGEST_VARINT = 10 };

struct run {
  const void *items;
  size_t count;
};

static bool write_to_gzip(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size) {
  return xa_gzip_write(stream->state, bytes, size);
}

static bool put_message(pb_ostream_t *stream, uint32_t tag, const pb_msgdesc_t *fields,
                        const void *message) {
  return pb_encode_tag(stream, PB_WT_STRING, tag) && pb_encode_submessage(stream, fields, message);
}

static bool put_bytes(pb_ostream_t *stream, uint32_t tag, const void *bytes, size_t size) {
  return pb_encode_tag(stream, PB_WT_STRING, tag) && pb_encode_string(stream, bytes, size);
}

static bool put_packed(pb_ostream_t *stream, const pb_field_t *field, void *const *argument) {
  const struct run *bytes = *argument;
  return bytes->count == 0 || put_bytes(stream, field->tag, bytes->items, bytes->count);
}

static bool put_labels(pb_ostream_t *stream, const pb_field_t *field, void *const *argument) {
  const struct xa_sample *sample = *argument;
  for (size_t i = 0; i < sample->label_count; i++) {
    const struct xa_label *label = &sample->labels[i];
    xa_pb_Label message = {
        .key = label->key, .str = label->text, .num = label->number, .num_unit = label->unit};
    if (!put_message(stream, field->tag, xa_pb_Label_fields, &message)) return false;
  }
  return true;
}

/* nanopb walks a message twice, first for its size. Packing the numbers into `scratch` beforehand
 * means that each is encoded only once. */
static bool put_sample(pb_ostream_t *stream, struct xa_sample *sample, size_t value_count,
                       pb_byte_t *scratch, size_t scratch_size) {
  pb_ostream_t packed = pb_ostream_from_buffer(scratch, scratch_size);
  for (size_t i = 0; i < sample->location_count; i++) {
    if (!pb_encode_varint(&packed, sample->locations[i])) return false;
  }
  struct run locations = {scratch, packed.bytes_written};
  for (size_t i = 0; i < value_count; i++) {
    if (!pb_encode_varint(&packed, (uint64_t)sample->values[i])) return false;
  }
  struct run values = {scratch + locations.count, packed.bytes_written - locations.count};
  xa_pb_Sample message = {
      .location_id = {.funcs.encode = put_packed, .arg = &locations},
      .value = {.funcs.encode = put_packed, .arg = &values},
      .label = {.funcs.encode = put_labels, .arg = sample},
  };
  return put_message(stream, xa_pb_Profile_sample_tag, xa_pb_Sample_fields, &message);
}

static bool put_samples(pb_ostream_t *stream, const struct xa_profile *profile) {
  pb_byte_t *scratch = NULL;
  size_t capacity = 0;
  bool written = true;
  for (size_t i = 0; written && i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    size_t numbers = sample.location_count + profile->sample_type_count;
    written = XA_RESERVE(scratch, capacity, (numbers * LONGEST_VARINT) + 1) &&
              put_sample(stream, &sample, profile->sample_type_count, scratch, capacity);
  }
  xa_free(scratch);
  return written;
}

static bool put_sample_types(pb_ostream_t *stream, const struct xa_profile *profile) {
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    const struct xa_value_type *type = &profile->sample_types[i];
    xa_pb_ValueType message = {.type = type->type, .unit = type->unit};
    if (!put_message(stream, xa_pb_Profile_sample_type_tag, xa_pb_ValueType_fields, &message)) {
      return false;
    }
  }
  return true;
}

static bool put_mappings(pb_ostream_t *stream, const struct xa_profile *profile) {
  for (size_t i = 0; i < profile->mapping_count; i++) {
    const struct xa_mapping *mapping = &profile->mappings[i];
    xa_pb_Mapping message = {
        .id = i + 1,
        .memory_start = mapping->start,
        .memory_limit = mapping->limit,
        .file_offset = mapping->file_offset,
        .filename = mapping->filename,
        .build_id = mapping->build_id,
        .has_functions = mapping->has_functions,
        .has_filenames = mapping->has_filenames,
        .has_line_numbers = mapping->has_line_numbers,
        .has_inline_frames = mapping->has_inline_frames,
    };
    if (!put_message(stream, xa_pb_Profile_mapping_tag, xa_pb_Mapping_fields, &message)) {
      return false;
    }
  }
  return true;
}

static bool put_lines(pb_ostream_t *stream, const pb_field_t *field, void *const *argument) {
  const struct run *run = *argument;
  const struct xa_line *lines = run->items;
  for (size_t i = 0; i < run->count; i++) {
    xa_pb_Line message = {.function_id = lines[i].function, .line = lines[i].line};
    if (!put_message(stream, field->tag, xa_pb_Line_fields, &message)) return false;
  }
  return true;
}

static bool put_locations(pb_ostream_t *stream, const struct xa_profile *profile) {
  for (size_t i = 0; i < profile->location_count; i++) {
    const struct xa_location *location = &profile->locations[i];
    struct run lines = {.count = location->line_count};
    if (lines.count > 0) lines.items = &profile->lines[location->first_line];
    xa_pb_Location message = {
        .id = i + 1,
        .mapping_id = location->mapping,
        .address = location->address,
        .line = {.funcs.encode = put_lines, .arg = &lines},
    };
    if (!put_message(stream, xa_pb_Profile_location_tag, xa_pb_Location_fields, &message)) {
      return false;
    }
  }
  return true;
}

static bool put_functions(pb_ostream_t *stream, const struct xa_profile *profile) {
  for (size_t i = 0; i < profile->function_count; i++) {
    const struct xa_function *function = &profile->functions[i];
    xa_pb_Function message = {
        .id = i + 1,
        .name = function->name,
        .system_name = function->system_name,
        .filename = function->filename,
        .start_line = function->start_line,
    };
    if (!put_message(stream, xa_pb_Profile_function_tag, xa_pb_Function_fields, &message)) {
      return false;
    }
  }
  return true;
}

static bool put_strings(pb_ostream_t *stream, const struct xa_profile *profile) {
  for (xa_string string = 0; string < profile->string_count; string++) {
    const char *text = xa_profile_text(profile, string);
    if (!put_bytes(stream, xa_pb_Profile_string_table_tag, text, strlen(text))) return false;
  }
  return true;
}

static bool put_comments(pb_ostream_t *stream, const pb_field_t *field, void *const *argument) {
  const struct xa_profile *profile = *argument;
  for (size_t i = 0; i < profile->comment_count; i++) {
    if (!pb_encode_tag(stream, PB_WT_VARINT, field->tag) ||
        !pb_encode_varint(stream, profile->comments[i])) {
      return false;
    }
  }
  return true;
}

static bool put_header(pb_ostream_t *stream, const struct xa_profile *profile) {
  xa_pb_Profile message = {
      .time_nanos = profile->time_ns,
      .duration_nanos = profile->duration_ns,
      .has_period_type = profile->period_type.type != 0 || profile->period_type.unit != 0,
      .period_type = {.type = profile->period_type.type, .unit = profile->period_type.unit},
      .period = profile->period,
      .comment = {.funcs.encode = put_comments, .arg = (void *)profile},
      .default_sample_type = profile->default_sample_type,
  };
  return pb_encode(stream, xa_pb_Profile_fields, &message);
}

bool xa_pprof_encode(const struct xa_profile *profile, struct xa_buffer *out) {
  struct xa_gzip_writer *writer = xa_gzip_open(out);
  if (!writer) return false;
  pb_ostream_t stream = {.callback = write_to_gzip, .state = writer, .max_size = SIZE_MAX};
  bool written = put_sample_types(&stream, profile) && put_samples(&stream, profile) &&
                 put_mappings(&stream, profile) && put_locations(&stream, profile) &&
                 put_functions(&stream, profile) && put_strings(&stream, profile) &&
                 put_header(&stream, profile);
  return xa_gzip_close(writer) && written;
}
