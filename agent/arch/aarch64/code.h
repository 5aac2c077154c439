/* A64 instructions. */
#pragma once

#include "agent/arch/aarch64/layout.h"
#include "agent/arch/arm_family/family.h"

#define NOP 0xd503201fU
#define RET 0xd65f03c0U
#define BLR_X16 0xd63f0200U

enum { X16 = 16, X30 = 30 };

/* In a far sled's body, from the sled: where its call returns. */
enum { FAR_RETURN = 4 * XA_WORD };

/* The field that says how far a literal, or the target of cbz or b.cond, is. */
static inline uint32_t distance_19(intptr_t bytes) {
  return ((uint32_t)(bytes / XA_WORD) & 0x7ffff) << 5;
}

/* ldr xN, [pc + bytes] */
static inline uint32_t load_literal(unsigned target, intptr_t bytes) {
  return 0x58000000U | distance_19(bytes) | target;
}

static inline intptr_t signed_field(uint32_t word, unsigned low_bit, unsigned bits) {
  return (int32_t)(word << (32 - low_bit - bits)) >> (32 - bits);
}

static inline bool is_b(uint32_t word) {
  return (word & 0xfc000000) == 0x14000000;
}

static inline bool is_bl(uint32_t word) {
  return (word & 0xfc000000) == 0x94000000;
}

static inline uintptr_t target_of_b(const uint32_t *b) {
  return (uintptr_t)b + (uintptr_t)(signed_field(*b, 0, 26) * XA_WORD);
}

/* An event sled pushes its argument registers, loads them, calls here, and pops. */
static inline uintptr_t event_call(const struct xa_sled_site *site) {
  return site->address + (site->kind == XA_SLED_CUSTOM_EVENT ? 4 : 6) * (uintptr_t)XA_WORD;
}
