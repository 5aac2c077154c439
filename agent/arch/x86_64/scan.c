/* Looks for a branch back to a function's entry sled. Bytes are matched without decoding, so a
 * match may lie inside another instruction. That costs a little speed and no accuracy. */
#include "agent/arch/arch.h"
#include "agent/arch/x86_64/code.h"

enum { REX_B = 0x41, OP_PUSH = 0x50, REGISTER_BITS = 0x07, LONGEST_MATCH = 6 };

static bool starts_with(const uint8_t *code, const char *bytes) {
  return memcmp(code, bytes, strlen(bytes)) == 0;
}

/* A loop shares its head with the sled only if nothing, not even a prologue, comes before it. */
static bool is_prologue(const uint8_t *code) {
  if (code[0] == REX_B) code++;
  return (code[0] & ~REGISTER_BITS) == OP_PUSH || starts_with(code, "\x48\x83\xec") ||
         starts_with(code, "\x48\x81\xec"); /* sub rsp, size */
}

static bool branches_to(const uint8_t *code, uintptr_t sled) {
  if (is_short_jcc(code) || code[0] == OP_JMP_SHORT) {
    return (uintptr_t)(code + 2 + (int8_t)code[1]) == sled;
  }
  if (is_near_jcc(code)) return target_of(code + 2) == sled;
  return code[0] == OP_JMP && target_of(code + 1) == sled;
}

/* jmp [table + 8 * register]: a switch, in code that is not position-independent. A case that only
 * continues the loop is an entry of the table, not a branch. */
static bool is_table_jump(const uint8_t *code) {
  return code[0] == OP_INDIRECT && code[1] == 0x24 && (code[2] & 0xc7) == 0xc5;
}

static bool is_call(const uint8_t *code) {
  const uintptr_t plausible_distance = 1 << 28;
  if (code[0] == OP_INDIRECT) return (code[1] & 0x38) == 0x10;
  return code[0] == OP_CALL &&
         target_of(code + 1) - (uintptr_t)code + plausible_distance < 2 * plausible_distance;
}

struct xa_code_traits xa_arch_scan(uintptr_t sled, size_t size) {
  struct xa_code_traits traits = {0};
  const uint8_t *code = (const uint8_t *)sled;
  if (size < SLED_SIZE + LONGEST_MATCH || is_prologue(code + SLED_SIZE)) return traits;
  for (size_t at = SLED_SIZE; at + LONGEST_MATCH <= size; at++) {
    if (at + SLED_SIZE < size && memcmp(code + at, UNTOUCHED_ENTRY, SLED_SIZE) == 0) {
      at += SLED_SIZE; /* A jump that follows a sled is a tail call, which does enter anew. */
      continue;
    }
    traits.loops_to_entry |= branches_to(code + at, sled) || is_table_jump(code + at);
    traits.calls_out |= is_call(code + at);
  }
  traits.calls_out &= traits.loops_to_entry;
  return traits;
}
