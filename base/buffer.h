/* A growing run of bytes. Start from {0}. After a failed append `failed` stays set and later
 * appends do nothing, so a writer checks once, at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

struct xa_buffer {
  char *data; /* Followed by a NUL; NULL until the first append. */
  size_t size;
  size_t capacity;
  bool failed;
};

bool xa_buffer_append(struct xa_buffer *buffer, const void *bytes, size_t size);
bool xa_buffer_printf(struct xa_buffer *buffer, const char *format, ...) XA_PRINTF(2, 3);

/* Leaves the buffer empty and ready for reuse. */
void xa_buffer_free(struct xa_buffer *buffer);
