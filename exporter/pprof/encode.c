/* Protocol buffers may be concatenated, so the tables go out one row at a time, each as a field of
 * the profile, and no message is ever whole in memory. */
#include "exporter/pprof/encode.h"

#include <pb_encode.h>
#include <string.h>

#include "base/memory.h"
#include "exporter/pprof/gzip.h"
#include "proto/profile.pb.h"

enum {
  LONGEST_VARINT = 10,
  VARINTS_IN_HEADS = 4,  /* Of a sample's two lists. */
  VARINTS_IN_LABEL = 10, /* Its head, and four fields. */
};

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

/* Samples are most of a profile, and nanopb's walk of their descriptors would be most of an export.
 * So they are laid out here, backward, which gives each part its length without a second pass. */
static pb_byte_t *prepend_varint(pb_byte_t *next, uint64_t number) {
  size_t size = (size_t)(64 - __builtin_clzll(number | 1) + 6) / 7;
  pb_byte_t *first = next - size;
  for (size_t i = 0; i + 1 < size; i++, number >>= 7) first[i] = (pb_byte_t)(number | 0x80);
  next[-1] = (pb_byte_t)number;
  return first;
}

static pb_byte_t *prepend_number(pb_byte_t *next, uint32_t tag, uint64_t number) {
  if (number == 0) return next;
  return prepend_varint(prepend_varint(next, number), tag << 3 | PB_WT_VARINT);
}

/* Makes the bytes from `next` to `end` a field. */
static pb_byte_t *prepend_head(pb_byte_t *next, uint32_t tag, const pb_byte_t *end) {
  if (next == end) return next;
  return prepend_varint(prepend_varint(next, (uint64_t)(end - next)), tag << 3 | PB_WT_STRING);
}

static pb_byte_t *prepend_label(pb_byte_t *end, const struct xa_label *label) {
  pb_byte_t *next = prepend_number(end, xa_pb_Label_num_unit_tag, label->unit);
  next = prepend_number(next, xa_pb_Label_num_tag, (uint64_t)label->number);
  next = prepend_number(next, xa_pb_Label_str_tag, label->text);
  next = prepend_number(next, xa_pb_Label_key_tag, label->key);
  return prepend_head(next, xa_pb_Sample_label_tag, end);
}

static pb_byte_t *prepend_sample(pb_byte_t *next, const struct xa_sample *sample,
                                 size_t value_count) {
  for (size_t i = sample->label_count; i-- > 0;) next = prepend_label(next, &sample->labels[i]);
  const pb_byte_t *end = next;
  for (size_t i = value_count; i-- > 0;) next = prepend_varint(next, (uint64_t)sample->values[i]);
  end = next = prepend_head(next, xa_pb_Sample_value_tag, end);
  for (size_t i = sample->location_count; i-- > 0;)
    next = prepend_varint(next, sample->locations[i]);
  return prepend_head(next, xa_pb_Sample_location_id_tag, end);
}

static bool put_samples(pb_ostream_t *stream, const struct xa_profile *profile) {
  pb_byte_t *scratch = NULL;
  size_t capacity = 0;
  bool written = true;
  for (size_t i = 0; written && i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    size_t varints = VARINTS_IN_HEADS + sample.location_count + profile->sample_type_count +
                     (sample.label_count * VARINTS_IN_LABEL);
    written = XA_RESERVE(scratch, capacity, varints * LONGEST_VARINT);
    if (!written) break;
    pb_byte_t *end = scratch + capacity;
    const pb_byte_t *first = prepend_sample(end, &sample, profile->sample_type_count);
    written = put_bytes(stream, xa_pb_Profile_sample_tag, first, (size_t)(end - first));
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
