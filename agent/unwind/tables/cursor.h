/* Reads little-endian values from a module without leaving the segment. Past the end, `failed`
 * stays set and reads give 0, so a parser checks once, before it uses what it has read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/modules/modules.h"

struct xa_cursor {
  uintptr_t next;
  size_t left;
  bool failed;
};

struct xa_cursor xa_cursor_at(const struct xa_module *module, uintptr_t address);

/* Steps over `size` bytes and returns a cursor for them alone. */
struct xa_cursor xa_cursor_take(struct xa_cursor *cursor, uint64_t size);

/* `size` is from 1 to 8. */
uint64_t xa_cursor_unsigned(struct xa_cursor *cursor, size_t size);
int64_t xa_cursor_signed(struct xa_cursor *cursor, size_t size);

uint64_t xa_cursor_uleb(struct xa_cursor *cursor);
int64_t xa_cursor_sleb(struct xa_cursor *cursor);

static inline uint8_t xa_cursor_byte(struct xa_cursor *cursor) {
  return (uint8_t)xa_cursor_unsigned(cursor, 1);
}
