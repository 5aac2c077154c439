/* Looks for a branch back to a function's entry sled. Bytes are matched without decoding, so a
 * match may lie inside another instruction. That costs a little speed, and never a wrong count. */
#include "agent/arch/arch.h"
#include "agent/arch/x86_64/code.h"

enum { REX_B = 0x41, OP_PUSH = 0x50, REGISTER_BITS = 0x07 };
enum { SHORT_BRANCH_SIZE = 2, NEAR_JCC_SIZE = 6, LONGEST_OPCODE = 3 };

/* What is left of the function. Nothing beyond it is read. */
struct rest {
  const uint8_t *code;
  size_t size;
};

static bool starts_with(struct rest rest, const char *bytes, size_t size) {
  return rest.size >= size && memcmp(rest.code, bytes, size) == 0;
}

/* A loop shares its head with the sled only if nothing, not even a prologue, comes before it. */
static bool is_prologue(struct rest rest) {
  uint8_t opcode = rest.code[rest.code[0] == REX_B];
  return (opcode & ~REGISTER_BITS) == OP_PUSH ||
         starts_with(rest, "\x48\x83\xec", LONGEST_OPCODE) || /* sub rsp, size */
         starts_with(rest, "\x48\x81\xec", LONGEST_OPCODE);
}

/* 0 if it is no direct branch. */
static uintptr_t branch_target(struct rest rest) {
  const uint8_t *code = rest.code;
  if (is_short_jcc(code) || code[0] == OP_JMP_SHORT) {
    return (uintptr_t)code + SHORT_BRANCH_SIZE + (uintptr_t)(intptr_t)(int8_t)code[1];
  }
  if (rest.size >= NEAR_JCC_SIZE && is_near_jcc(code)) return target_of(code + 2);
  return rest.size >= JMP_SIZE && code[0] == OP_JMP ? target_of(code + 1) : 0;
}

/* At -Os a function may start at an odd address, and then its loop begins with the one-byte NOP
 * that aligns the sled. */
static bool branches_to(struct rest rest, uintptr_t sled) {
  return sled - branch_target(rest) <= 1;
}

/* jmp [table + 8 * register]: a switch, in code that is not position-independent. A case that only
 * continues the loop is an entry of the table, not a branch. */
static bool is_table_jump(struct rest rest) {
  const uint8_t *code = rest.code;
  return rest.size >= LONGEST_OPCODE && code[0] == OP_INDIRECT && code[1] == 0x24 &&
         (code[2] & 0xc7) == 0xc5;
}

static bool is_call(struct rest rest) {
  const uintptr_t plausible_distance = 1 << 28;
  const uint8_t *code = rest.code;
  if (code[0] == OP_INDIRECT) return (code[1] & 0x38) == 0x10;
  return rest.size >= JMP_SIZE && code[0] == OP_CALL &&
         target_of(code + 1) - (uintptr_t)code + plausible_distance < 2 * plausible_distance;
}

static struct rest rest_from(uintptr_t sled, size_t size, size_t at) {
  return (struct rest){(const uint8_t *)sled + at, size - at};
}

struct xa_code_traits xa_arch_scan(uintptr_t sled, size_t size) {
  struct xa_code_traits traits = {0};
  if (size < SLED_SIZE + SHORT_BRANCH_SIZE || is_prologue(rest_from(sled, size, SLED_SIZE))) {
    return traits;
  }
  for (size_t at = SLED_SIZE; at + SHORT_BRANCH_SIZE <= size; at++) {
    struct rest rest = rest_from(sled, size, at);
    if (starts_with(rest, UNTOUCHED_ENTRY, SLED_SIZE)) {
      at += SLED_SIZE; /* A jump that follows a sled is a tail call, which does enter anew. */
      continue;
    }
    traits.loops_to_entry |= branches_to(rest, sled) || is_table_jump(rest);
    traits.calls_out |= is_call(rest);
  }
  traits.calls_out &= traits.loops_to_entry;
  return traits;
}
