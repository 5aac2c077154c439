#include "agent/arch/registers/prologue.h"
#include "agent/unwind/peek.h"

enum { HALF = 2, WORD = 4, ARGUMENTS_TO_PUSH = 12, LARGEST_FRAME = 1 << 24 };

/* `second` belongs to the next instruction unless this one is wide. */
struct instruction {
  uint16_t first, second;
};

static bool fetch(struct xa_peeker *code, uintptr_t at, struct instruction *instruction) {
  uintptr_t word;
  if (!xa_peek(code, at, WORD, &word)) return false;
  *instruction = (struct instruction){(uint16_t)word, (uint16_t)(word >> 16)};
  return true;
}

static uintptr_t size_of(struct instruction instruction) {
  return instruction.first >= 0xe800 ? WORD : HALF;
}

/* The registers of a push that includes lr, or 0. */
static uint32_t pushed_with_lr(struct instruction instruction) {
  if ((instruction.first & 0xff00) == 0xb500) return (instruction.first & 0xff) | 1U << XA_ARM_LR;
  bool is_wide = instruction.first == 0xe92d && (instruction.second & 0xe000) == 0x4000;
  return is_wide ? instruction.second : 0;
}

static bool may_end_function(struct instruction instruction) {
  bool is_pop = (instruction.first & 0xfe00) == 0xbc00 || instruction.first == 0xe8bd ||
                (instruction.first == 0xf85d && (instruction.second & 0x0f00) == 0x0b00);
  bool is_bx = (instruction.first & 0xff87) == 0x4700;
  bool is_b = (instruction.first & 0xf800) == 0xe000 ||
              ((instruction.first & 0xf800) == 0xf000 && (instruction.second & 0xd000) == 0x9000);
  return is_pop || is_bx || is_b;
}

static bool ends_prologue(struct instruction instruction) {
  bool is_conditional = (instruction.first & 0xf000) == 0xd000;
  bool is_cbz = (instruction.first & 0xf500) == 0xb100;
  bool is_blx = (instruction.first & 0xff87) == 0x4780;
  bool is_wide_branch = (instruction.first & 0xf800) == 0xf000 && instruction.second & 0x8000;
  return is_conditional || is_cbz || is_blx || is_wide_branch || may_end_function(instruction);
}

static uint32_t twelve_bits(struct instruction instruction) {
  return (instruction.first & 0x400U) << 1 | (instruction.second & 0x7000U) >> 4 |
         (instruction.second & 0xffU);
}

/* By how much it lowers sp: LARGEST_FRAME or more if that cannot be told. */
static uint32_t growth(struct instruction instruction) {
  if ((instruction.first & 0xff80) == 0xb080) return (instruction.first & 0x7fU) * WORD;
  if ((instruction.first & 0xffbf) == 0xed2d) return (instruction.second & 0xffU) * WORD;
  bool is_mov_or_add_to_sp = (instruction.first & 0xfd87) == 0x4485;
  if (is_mov_or_add_to_sp) return LARGEST_FRAME;
  if ((instruction.second & 0x8f00) != 0x0d00) return 0;
  uint32_t bits = twelve_bits(instruction);
  if ((instruction.first & 0xfbff) == 0xf2ad) return bits; /* subw */
  if ((instruction.first & 0xfbff) == 0xf1ad) {            /* sub.w */
    if (bits < 0x400) return bits < 0x100 ? bits : LARGEST_FRAME;
    return __builtin_rotateright32(0x80 | (bits & 0x7f), bits >> 7);
  }
  return instruction.first == 0xebad ? LARGEST_FRAME : 0; /* By a register. */
}

/* A word in a literal pool, whose low half may look like a push. Its high half would be a shift by
 * nearly nothing, or undefined, and compilers put neither after a push. */
static bool is_small_literal(uintptr_t at, struct instruction instruction) {
  return at % WORD == 0 && (instruction.second < 0x0100 || instruction.second >= 0xff00);
}

/* A variadic function first makes room for r0 to r3 next to its stacked arguments. */
static int32_t argument_room(struct xa_peeker *code, uintptr_t push_at) {
  for (uintptr_t at = push_at - HALF; push_at - at <= ARGUMENTS_TO_PUSH; at -= HALF) {
    struct instruction here;
    if (!fetch(code, at, &here) || may_end_function(here)) break;
    if (is_small_literal(at, here)) break;
    if ((here.first & 0xfff8) == 0xb408) return __builtin_popcount(here.first & 0xf) * WORD;
    if (here.first > 0xb080 && here.first <= 0xb084) return (here.first & 0x7f) * WORD;
  }
  return 0;
}

static bool measure_frame(struct xa_peeker *code, uintptr_t at, uintptr_t pc,
                          struct xa_rule *rule) {
  for (int i = 0; i < XA_LONGEST_PROLOGUE && at < pc; i++) {
    struct instruction next;
    if (!fetch(code, at, &next)) return false;
    if (ends_prologue(next)) break;
    if (growth(next) >= LARGEST_FRAME) return false;
    rule->cfa_offset += (int32_t)growth(next);
    at += size_of(next);
  }
  return true;
}

bool xa_thumb_read_prologue(uintptr_t pc, bool interrupted, struct xa_rule *rule) {
  struct xa_peeker code = {0};
  for (uintptr_t at = pc - HALF; pc - at <= XA_LONGEST_FUNCTION; at -= HALF) {
    struct instruction here;
    if (!fetch(&code, at, &here) || (interrupted && may_end_function(here))) return false;
    if (!pushed_with_lr(here) || (size_of(here) == HALF && is_small_literal(at, here))) continue;
    xa_prologue_begin_rule(rule, pushed_with_lr(here), argument_room(&code, at));
    return measure_frame(&code, at + size_of(here), pc, rule);
  }
  return false;
}
