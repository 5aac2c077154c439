#include "agent/unwind/tables/cursor.h"

#include "agent/modules/image.h"

struct xa_cursor xa_cursor_at(const struct xa_module *module, uintptr_t address) {
  return (struct xa_cursor){.next = address, .left = xa_image_readable(module, address)};
}

struct xa_cursor xa_cursor_take(struct xa_cursor *cursor, uint64_t size) {
  if (cursor->failed || size > cursor->left) {
    *cursor = (struct xa_cursor){.failed = true};
    return *cursor;
  }
  struct xa_cursor part = {.next = cursor->next, .left = (size_t)size};
  cursor->next += part.left;
  cursor->left -= part.left;
  return part;
}

uint64_t xa_cursor_unsigned(struct xa_cursor *cursor, size_t size) {
  struct xa_cursor part = xa_cursor_take(cursor, size);
  uint64_t value = 0;
  while (part.left > 0) value = value << 8 | ((const uint8_t *)part.next)[--part.left];
  return value;
}

static int64_t sign_extend(uint64_t value, size_t bits) {
  return bits == 0 || bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

int64_t xa_cursor_signed(struct xa_cursor *cursor, size_t size) {
  return sign_extend(xa_cursor_unsigned(cursor, size), size * 8);
}

static uint64_t read_leb(struct xa_cursor *cursor, size_t *bits) {
  uint64_t value = 0;
  uint8_t byte;
  *bits = 0;
  do {
    byte = xa_cursor_byte(cursor);
    if (*bits < 64) value |= (uint64_t)(byte & 0x7f) << *bits;
    *bits += 7;
  } while (byte & 0x80);
  return value;
}

uint64_t xa_cursor_uleb(struct xa_cursor *cursor) {
  size_t bits;
  return read_leb(cursor, &bits);
}

int64_t xa_cursor_sleb(struct xa_cursor *cursor) {
  size_t bits;
  uint64_t value = read_leb(cursor, &bits);
  return sign_extend(value, bits);
}
