/* A32 instructions. */
#pragma once

#include "agent/arch/arm/layout.h"
#include "agent/arch/arm_family/family.h"

#define CONDITION 0xf0000000U
#define IF_EQUAL 0x00000000U
#define IF_NOT_EQUAL 0x10000000U
#define ALWAYS 0xe0000000U
#define NEGATED 0x10000000U /* Flips any condition but ALWAYS. */

#define NOP 0xe320f000U

enum { R1 = 1, R12 = 12, LR = 14, PC = 15 };

/* An instruction that reads pc finds its own address and this much. */
enum { PC_AHEAD = 8 };

/* In a hook stub: where an entry starts, past the words that an exit needs, and the gate. */
enum { STUB_ENTRY = 2 * XA_WORD };

static inline uint32_t with_condition(uint32_t word, uint32_t condition) {
  return (word & ~CONDITION) | condition;
}

/* ldr rN, [this instruction + bytes] */
static inline uint32_t load_literal(unsigned target, intptr_t bytes) {
  bytes -= PC_AHEAD;
  return (bytes < 0 ? 0xe51f0000U | (uint32_t)-bytes : 0xe59f0000U | (uint32_t)bytes) | target
                                                                                            << 12;
}

static inline bool is_b(uint32_t word) {
  return (word & 0x0f000000) == 0x0a000000 && (word & CONDITION) != CONDITION;
}

static inline uintptr_t target_of_b(const uint32_t *b) {
  return (uintptr_t)b + PC_AHEAD + (uintptr_t)((int32_t)(*b << 8) >> 6);
}

/* The instruction that an exit sled announces: it comes after the sled, and has yet to run. */
struct departure {
  bool is_known;
  bool is_tail_call;
  uint32_t condition;
  uint32_t popped; /* If it returns by popping pc: its registers, with lr for pc. */
};

struct departure xa_departure_after(uintptr_t exit_sled);
