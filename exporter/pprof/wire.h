/* Walks the fields of a protocol buffer in memory. nanopb's decoder makes an indirect call for
 * every byte, which a report over a day of profiles cannot afford. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum xa_wire_type {
  XA_WIRE_VARINT = 0,
  XA_WIRE_FIXED64 = 1,
  XA_WIRE_BYTES = 2,
  XA_WIRE_FIXED32 = 5,
};

enum xa_wire_fault { XA_WIRE_SOUND, XA_WIRE_TRUNCATED, XA_WIRE_MALFORMED };

struct xa_wire {
  const uint8_t *next, *end;
  enum xa_wire_fault fault; /* Why reading stopped, if not at the end. */
};

struct xa_wire_field {
  uint32_t tag;
  enum xa_wire_type type;
  uint64_t number; /* Of a varint. */

  /* The payload. That of a varint is the varint, so packed and unpacked lists read alike. */
  struct xa_wire body;
};

static inline bool xa_wire_fail(struct xa_wire *wire, enum xa_wire_fault fault) {
  wire->fault = fault;
  return false;
}

static inline size_t xa_wire_left(const struct xa_wire *wire) {
  return (size_t)(wire->end - wire->next);
}

static inline bool xa_wire_varint(struct xa_wire *wire, uint64_t *value) {
  uint64_t bits = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    if (wire->next == wire->end) return xa_wire_fail(wire, XA_WIRE_TRUNCATED);
    uint8_t byte = *wire->next++;
    bits |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      *value = bits;
      return true;
    }
  }
  return xa_wire_fail(wire, XA_WIRE_MALFORMED);
}

/* False at the end, or at a fault. */
static inline bool xa_wire_next(struct xa_wire *wire, struct xa_wire_field *field) {
  uint64_t key;
  if (wire->next == wire->end || !xa_wire_varint(wire, &key)) return false;
  if (key >> 3 == 0 || key > UINT32_MAX) return xa_wire_fail(wire, XA_WIRE_MALFORMED);
  *field = (struct xa_wire_field){.tag = (uint32_t)key >> 3, .type = key & 7};
  field->body.next = wire->next;
  uint64_t size = 0;
  switch (field->type) {
    case XA_WIRE_VARINT:
      if (!xa_wire_varint(wire, &field->number)) return false;
      break;
    case XA_WIRE_BYTES:
      if (!xa_wire_varint(wire, &size)) return false;
      field->body.next = wire->next;
      break;
    case XA_WIRE_FIXED64:
      size = sizeof(uint64_t);
      break;
    case XA_WIRE_FIXED32:
      size = sizeof(uint32_t);
      break;
    default:
      return xa_wire_fail(wire, XA_WIRE_MALFORMED);
  }
  if (size > xa_wire_left(wire)) return xa_wire_fail(wire, XA_WIRE_TRUNCATED);
  wire->next += size;
  field->body.end = wire->next;
  return true;
}
