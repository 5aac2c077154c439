/* Opcodes, and a cursor that writes instructions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
  OP_JCC_SHORT = 0x70, /* Plus a condition, whose low bit negates it. */
  OP_TWO_BYTE = 0x0f,
  OP_JCC_NEAR = 0x80, /* After OP_TWO_BYTE; plus a condition. */
  OP_RET = 0xc3,
  OP_CALL = 0xe8,
  OP_JMP = 0xe9,
  OP_JMP_SHORT = 0xeb,
  OP_INDIRECT = 0xff,
  CONDITION_BITS = 0x0f,
};

enum { SLED_SIZE = 11, JMP_SIZE = 5 };

/* Entry and tail sleds, as compiled. */
#define UNTOUCHED_ENTRY "\xeb\x09\x66\x0f\x1f\x84\x00\x00\x02\x00\x00"

static inline bool is_short_jcc(const uint8_t *code) {
  return (code[0] & ~CONDITION_BITS) == OP_JCC_SHORT;
}

static inline bool is_near_jcc(const uint8_t *code) {
  return code[0] == OP_TWO_BYTE && (code[1] & ~CONDITION_BITS) == OP_JCC_NEAR;
}

/* Where the 32-bit displacement at `field` leads, if it ends its instruction. */
static inline uintptr_t target_of(const uint8_t *field) {
  int32_t distance;
  memcpy(&distance, field, sizeof distance);
  return (uintptr_t)field + sizeof distance + (uintptr_t)(intptr_t)distance;
}

struct cursor {
  uint8_t *next;
  uintptr_t address; /* At which the next byte will run. */
};

static inline struct cursor cursor_at(uintptr_t address) {
  return (struct cursor){(uint8_t *)address, address};
}

static inline void put_bytes(struct cursor *out, const void *bytes, size_t size) {
  memcpy(out->next, bytes, size);
  out->next += size;
  out->address += size;
}

#define PUT(out, literal) put_bytes(out, literal, sizeof(literal) - 1)

static inline void put_8(struct cursor *out, uint8_t value) {
  put_bytes(out, &value, sizeof value);
}

static inline void put_32(struct cursor *out, uint32_t value) {
  put_bytes(out, &value, sizeof value);
}

static inline void put_64(struct cursor *out, uint64_t value) {
  put_bytes(out, &value, sizeof value);
}

/* The displacement that ends an instruction. */
static inline void put_target(struct cursor *out, uintptr_t target) {
  put_32(out, (uint32_t)(target - (out->address + sizeof(uint32_t))));
}

static inline void put_jmp(struct cursor *out, uintptr_t target) {
  put_8(out, OP_JMP);
  put_target(out, target);
}

#define STEP_OVER_RED_ZONE "\x48\x8d\x64\x24\x80" /* lea rsp, [rsp - 128] */
