/* What ARM32's sleds hold, and what its branches do. */
#include "agent/arch/arm/code.h"

#define ARMV6_NOP 0xe1a00000U /* mov r0, r0 */

/* An island of constants lies within a load's reach of the code before it. */
enum { LONGEST_ISLAND = 4096 };

uint32_t xa_isa_branch(uintptr_t from, uintptr_t to) {
  return ALWAYS | 0x0a000000U | ((to - from - PC_AHEAD) / XA_WORD & 0x00ffffff);
}

bool xa_isa_is_idle_sled(const uint32_t *code) {
  for (size_t i = 1; i < XA_ARCH_SLED_SIZE / XA_WORD; i++) {
    if (code[i] != NOP && code[i] != ARMV6_NOP) return false;
  }
  return code[0] == xa_isa_branch(0, XA_ARCH_SLED_SIZE);
}

static struct departure decode_departure(uint32_t word) {
  uint32_t bare = word & ~CONDITION;
  bool is_pop = (bare & 0x0fffe000) == 0x08bd8000, is_pop_of_pc_alone = bare == 0x049df004;
  bool is_bx_or_mov = (bare & ~0xfU) == 0x012fff10 || (bare & ~0xfU) == 0x01a0f000;
  bool is_tail_call = is_b(word) || (is_bx_or_mov && (word & 0xf) != LR);
  return (struct departure){
      .is_known = (word & CONDITION) != CONDITION &&
                  (is_pop || is_pop_of_pc_alone || is_bx_or_mov || is_tail_call),
      .is_tail_call = is_tail_call,
      .condition = word & CONDITION,
      .popped = (is_pop ? word & 0x1fff : 0) | (is_pop || is_pop_of_pc_alone ? 1U << LR : 0),
  };
}

/* The compiler may put constants between a sled and its return, and branch over them. That is no
 * tail call, as no function starts by popping or by testing the flags. */
struct departure xa_departure_after(uintptr_t exit_sled) {
  const uint32_t *next = (const uint32_t *)(exit_sled + XA_ARCH_SLED_SIZE);
  if (is_b(*next) && (*next & CONDITION) == ALWAYS &&
      target_of_b(next) - (uintptr_t)next <= LONGEST_ISLAND) {
    struct departure beyond = decode_departure(*(const uint32_t *)target_of_b(next));
    if (beyond.is_known && (beyond.popped || beyond.condition != ALWAYS)) return beyond;
  }
  return decode_departure(*next);
}

/* A return that we cannot read, such as one under a breakpoint, would give false exits. */
bool xa_isa_is_untouched(const struct xa_sled_site *site) {
  return site->kind < XA_SLED_CUSTOM_EVENT &&
         xa_isa_is_idle_sled((const uint32_t *)site->address) &&
         (xa_is_entry(site) || xa_departure_after(site->address).is_known);
}

struct xa_sled_layout xa_isa_layout(const struct xa_sled_site *site) {
  bool is_near = xa_is_near(site);
  uintptr_t stub = site->hook_stub + (xa_is_entry(site) ? STUB_ENTRY : 0);
  return (struct xa_sled_layout){
      .end = site->address + XA_ARCH_SLED_SIZE,
      .to_hook = is_near ? stub : site->address + XA_WORD,
      .open_gate = !is_near && xa_is_entry(site) ? stub : 0,
      .body = site->address + XA_WORD,
      .body_size = 2 * XA_WORD,
      .body_words = {load_literal(PC, XA_WORD), site->hook_stub},
  };
}

/* A switch loads pc from its table, adds to it, or moves to it. */
static bool may_jump_anywhere(uint32_t word) {
  bool is_load = (word & 0x0e50f000) == 0x0610f000;
  bool is_add = (word & 0x0ff0f000) == 0x0080f000;
  bool is_mov = (word & 0x0ffffff0) == 0x01a0f000;
  return is_load || is_add || (is_mov && (word & 0xf) != LR);
}

static bool is_call(uint32_t word) {
  bool is_bl = (word & 0x0f000000) == 0x0b000000, is_blx = (word & 0xfe000000) == 0xfa000000;
  return is_bl || is_blx || (word & 0x0ffffff0) == 0x012fff30;
}

static bool is_prologue(uint32_t word) {
  bool is_push = (word & 0xffff0000) == 0xe92d0000 || (word & 0xffff0fff) == 0xe52d0004;
  bool is_vpush = (word & 0xffbf0e00) == 0xed2d0a00, is_sub_sp = (word & 0xfffff000) == 0xe24dd000;
  return is_push || is_vpush || is_sub_sp;
}

enum xa_flow xa_isa_flow(const uint32_t *instruction, uintptr_t entry_sled) {
  uint32_t word = *instruction;
  if (is_call(word)) return XA_FLOW_CALL;
  if ((word & CONDITION) == CONDITION) return XA_FLOW_ONWARD;
  if (is_b(word) ? target_of_b(instruction) == entry_sled : may_jump_anywhere(word)) {
    return XA_FLOW_TO_ENTRY;
  }
  return is_prologue(word) ? XA_FLOW_PROLOGUE : XA_FLOW_ONWARD;
}
