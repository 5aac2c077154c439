#include "agent/arch/registers/prologue.h"
#include "agent/unwind/peek.h"

enum { WORD = 4, SLED_SIZE = 7 * WORD, LOOK_AHEAD = 16 };

/* Masks and values of unconditional instructions. */
struct pattern {
  uint32_t mask, value;
};

static const struct pattern push_with_lr = {0xffffe000, 0xe92d4000};
static const struct pattern push_any = {0xffff0000, 0xe92d0000};
static const struct pattern pop_any = {0xffff0000, 0xe8bd0000};
static const struct pattern vpush = {0xffbf0e00, 0xed2d0a00};
static const struct pattern sub_sp = {0xfffff000, 0xe24dd000};
static const struct pattern add_fp_sp = {0xfffff000, 0xe28db000};
static const struct pattern mov_fp_sp = {0xffffffff, 0xe1a0b00d};
static const struct pattern bx_lr = {0xffffffff, 0xe12fff1e};
static const struct pattern plt_jump = {0xfffff000, 0xe5bcf000}; /* ldr pc, [ip, #n]! */
static const struct pattern branch = {0xff000000, 0xea000000};
static const struct pattern idle_sled = {0xffffffff, 0xea000005};
static const struct pattern sled_body = {0xffffffff, 0xe51ff004}; /* Once it has been switched. */

/* These hold under any condition. */
static const struct pattern any_branch = {0x0e000000, 0x0a000000};
static const struct pattern any_exchange = {0x0fffffd0, 0x012fff10}; /* bx and blx */
static const struct pattern any_pop_of_pc = {0x0fff8000, 0x08bd8000};
static const struct pattern any_write_to_pc = {0x0800f000, 0x0000f000}; /* mov and ldr */
static const struct pattern any_multiple_on_sp = {0x0e2f0000, 0x082d0000};
static const struct pattern any_vector_on_sp = {0x0e2f0000, 0x0c2d0000};
static const struct pattern any_arithmetic_to_sp = {0x0c00f000, 0x0000d000};

static bool is(uint32_t instruction, struct pattern pattern) {
  return (instruction & pattern.mask) == pattern.value;
}

bool xa_arm_is_call(uint32_t instruction) {
  bool is_bl = (instruction & 0x0f000000) == 0x0b000000;
  bool is_blx = (instruction & 0xfe000000) == 0xfa000000;
  bool is_blx_register = (instruction & 0x0ffffff0) == 0x012fff30;
  return is_bl || is_blx || is_blx_register;
}

static bool moves_sp(uint32_t instruction) {
  return is(instruction, any_multiple_on_sp) || is(instruction, any_vector_on_sp) ||
         is(instruction, any_arithmetic_to_sp);
}

static int32_t immediate(uint32_t instruction) {
  return (int32_t)__builtin_rotateright32(instruction & 0xff, instruction >> 7 & 0x1e);
}

static bool is_sled(struct xa_peeker *code, uintptr_t pc, uint32_t head) {
  uintptr_t body;
  return is(head, idle_sled) ||
         (is(head, branch) && xa_peek(code, pc + WORD, WORD, &body) && is(body, sled_body));
}

bool xa_arm_is_frameless(uintptr_t pc) {
  struct xa_peeker code = {0};
  for (int i = 0; i < LOOK_AHEAD; i++, pc += WORD) {
    uintptr_t next;
    if (!xa_peek(&code, pc, WORD, &next)) return false;
    if (is(next, push_with_lr) || is(next, bx_lr) || is(next, plt_jump)) return true;
    if (is_sled(&code, pc, next)) {
      pc += SLED_SIZE - WORD;
    } else if (moves_sp(next) || xa_arm_is_call(next) || is(next, branch) ||
               is(next, any_exchange)) {
      return false;
    }
  }
  return false;
}

/* Any other sled is followed by a return or a branch. */
static bool is_entry_sled(struct xa_peeker *code, uintptr_t pc, uint32_t head) {
  uintptr_t next;
  return is_sled(code, pc, head) && xa_peek(code, pc + SLED_SIZE, WORD, &next) &&
         !is(next, any_branch) && !is(next, any_exchange) && !is(next, any_pop_of_pc) &&
         !is(next, any_write_to_pc);
}

/* A function that never returns may push no lr, and the search must not go on to the one before. */
static uintptr_t find_push(struct xa_peeker *code, uintptr_t pc, bool interrupted) {
  for (uintptr_t at = pc - WORD; pc - at <= XA_LONGEST_FUNCTION; at -= WORD) {
    uintptr_t word;
    if (!xa_peek(code, at, WORD, &word)) return 0;
    if (is(word, push_with_lr)) return at;
    if (is_entry_sled(code, at, word)) return 0;
    if (interrupted && (is(word, pop_any) || is(word, bx_lr) || is(word, branch))) return 0;
  }
  return 0;
}

/* Follows sp down from the push, until a frame pointer takes over or the prologue is over. */
static bool measure_frame(struct xa_peeker *code, uintptr_t at, uintptr_t pc,
                          struct xa_rule *rule) {
  for (int i = 0; i < XA_LONGEST_PROLOGUE && at < pc; i++, at += WORD) {
    uintptr_t word;
    if (!xa_peek(code, at, WORD, &word)) return false;
    if (i == 0 && (is(word, add_fp_sp) || is(word, mov_fp_sp))) {
      rule->cfa_register = XA_ARM_FP;
      if (is(word, add_fp_sp)) rule->cfa_offset -= immediate(word);
      return true;
    }
    if (is(word, any_branch) || is(word, any_exchange)) break;
    if (is(word, sub_sp) && immediate(word) >= 0 && immediate(word) < 1 << 24) {
      rule->cfa_offset += immediate(word);
    } else if (is(word, vpush)) {
      rule->cfa_offset += (int32_t)(word & 0xff) * WORD;
    } else if (moves_sp(word)) {
      return false;
    }
  }
  return true;
}

/* A variadic function first makes room for r0 to r3 next to its stacked arguments. */
static int32_t argument_room(uint32_t before_push) {
  if (is(before_push, sub_sp) && (uint32_t)immediate(before_push) <= 4 * WORD) {
    return immediate(before_push);
  }
  bool pushes_arguments = is(before_push, push_any) && (before_push & 0xfff0) == 0;
  return pushes_arguments ? __builtin_popcount(before_push & 0xf) * WORD : 0;
}

bool xa_arm_read_prologue(uintptr_t pc, bool interrupted, struct xa_rule *rule) {
  struct xa_peeker code = {0};
  uintptr_t at = find_push(&code, pc, interrupted);
  uintptr_t push, before;
  if (!at || !xa_peek(&code, at, WORD, &push) || !xa_peek(&code, at - WORD, WORD, &before)) {
    return false;
  }
  xa_prologue_begin_rule(rule, push & 0xffff, argument_room(before));
  return measure_frame(&code, at + WORD, pc, rule);
}
