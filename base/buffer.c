#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static bool make_room(struct xa_buffer *buffer, size_t size) {
  buffer->failed = buffer->failed || size >= SIZE_MAX - buffer->size ||
                   !XA_RESERVE(buffer->data, buffer->capacity, buffer->size + size + 1);
  return !buffer->failed;
}

bool xa_buffer_append(struct xa_buffer *buffer, const void *bytes, size_t size) {
  if (!make_room(buffer, size)) return false;
  if (size > 0) memcpy(buffer->data + buffer->size, bytes, size);
  buffer->size += size;
  buffer->data[buffer->size] = '\0';
  return true;
}

bool xa_buffer_printf(struct xa_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (!make_room(buffer, length < 0 ? SIZE_MAX : (size_t)length)) return false;
  va_start(arguments, format);
  vsnprintf(buffer->data + buffer->size, (size_t)length + 1, format, arguments);
  va_end(arguments);
  buffer->size += (size_t)length;
  return true;
}

void xa_buffer_free(struct xa_buffer *buffer) {
  xa_free(buffer->data);
  *buffer = (struct xa_buffer){0};
}
