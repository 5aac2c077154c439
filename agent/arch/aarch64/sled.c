/* What AArch64's sleds hold, and what its branches do. */
#include "agent/arch/aarch64/code.h"

enum { CUSTOM_EVENT_SIZE = 24, TYPED_EVENT_SIZE = 36 };

#define PACIASP 0xd503233fU
#define PACIBSP 0xd503237fU

uint32_t xa_isa_branch(uintptr_t from, uintptr_t to) {
  return 0x14000000U | ((uint32_t)((to - from) / XA_WORD) & 0x03ffffff);
}

bool xa_isa_is_idle_sled(const uint32_t *code) {
  for (size_t i = 1; i < XA_ARCH_SLED_SIZE / XA_WORD; i++) {
    if (code[i] != NOP) return false;
  }
  return code[0] == xa_isa_branch(0, XA_ARCH_SLED_SIZE);
}

static size_t event_size(const struct xa_sled_site *site) {
  return site->kind == XA_SLED_CUSTOM_EVENT ? CUSTOM_EVENT_SIZE : TYPED_EVENT_SIZE;
}

bool xa_isa_is_untouched(const struct xa_sled_site *site) {
  const uint32_t *code = (const uint32_t *)site->address;
  if (site->kind < XA_SLED_CUSTOM_EVENT) return xa_isa_is_idle_sled(code);
  return code[0] == xa_isa_branch(0, event_size(site)) &&
         is_bl(*(const uint32_t *)event_call(site));
}

/* The compiler's call becomes a branch to our stub. As a call it would spoil x30, and x16 and x17
 * in the PLT, all of which may be live in mid-function. */
static struct xa_sled_layout event_layout(const struct xa_sled_site *site) {
  return (struct xa_sled_layout){
      .end = site->address + event_size(site),
      .to_hook = site->address + XA_WORD,
      .body = event_call(site),
      .body_size = XA_WORD,
      .body_words = {xa_isa_branch(event_call(site), site->hook_stub)},
  };
}

/* A long jump needs a register, which only the sled can give back. So the body calls the stub.
 * Areas are not guarded by BTI, and a return needs no landing pad. */
struct xa_sled_layout xa_isa_layout(const struct xa_sled_site *site) {
  if (site->kind >= XA_SLED_CUSTOM_EVENT) return event_layout(site);
  bool is_near = xa_is_near(site);
  return (struct xa_sled_layout){
      .end = site->address + XA_ARCH_SLED_SIZE,
      .to_hook = is_near ? site->hook_stub : site->address + XA_WORD,
      .open_gate = !is_near && xa_is_entry(site) ? site->hook_stub + XA_WORD : 0,
      .body = site->address + XA_WORD,
      .body_size = XA_ARCH_SLED_SIZE - XA_WORD,
      .body_words =
          {
              PUSH_STUB_FRAME,
              load_literal(X16, 16),
              BLR_X16,
              POP_STUB_FRAME,
              xa_isa_branch(0, 12),
              (uint32_t)site->hook_stub,
              (uint32_t)(site->hook_stub >> 32),
          },
  };
}

/* Where a branch leads, or what an adr names; otherwise 0. A table of bytes or halfwords counts
 * from its lowest case, which an adr names. */
static uintptr_t target_of(const uint32_t *instruction) {
  uint32_t word = *instruction;
  uintptr_t pc = (uintptr_t)instruction;
  bool is_b_cond = (word & 0xff000000) == 0x54000000, is_cbz = (word & 0x7e000000) == 0x34000000;
  bool is_tbz = (word & 0x7e000000) == 0x36000000, is_adr = (word & 0xff000000) == 0x10000000;
  if (is_b(word)) return target_of_b(instruction);
  if (is_b_cond || is_cbz || is_adr) return pc + (uintptr_t)(signed_field(word, 5, 19) * XA_WORD);
  return is_tbz ? pc + (uintptr_t)(signed_field(word, 5, 14) * XA_WORD) : 0;
}

/* A br soon after an indexed ldrsw: a switch, through a table of words. Other brs are tail calls,
 * or belong to whatever follows the function. */
static bool may_jump_anywhere(const uint32_t *instruction) {
  if ((*instruction & 0xfffffc1f) != 0xd61f0000) return false;
  for (int back = 1; back <= XA_ARCH_SLED_SIZE / XA_WORD; back++) {
    if ((instruction[-back] & 0xffe00c00) == 0xb8a00800) return true;
  }
  return false;
}

static bool is_prologue(uint32_t word) {
  bool is_stp_to_sp = (word & 0x3bc003e0) == 0x298003e0;
  bool is_str_to_sp = (word & 0xfbe00fe0) == 0xf8000fe0;
  bool is_sub_from_sp = (word & 0xff8003ff) == 0xd10003ff;
  return is_stp_to_sp || is_str_to_sp || is_sub_from_sp || word == PACIASP || word == PACIBSP;
}

/* With BTI the function starts with a landing pad, and a loop may go back to that. */
static bool is_entry(uintptr_t target, uintptr_t sled) {
  if (target == 0) return false; /* Not a branch. */
  if (target == sled) return true;
  return target == sled - XA_WORD && (*(const uint32_t *)target & 0xffffff3f) == 0xd503241f;
}

enum xa_flow xa_isa_flow(const uint32_t *instruction, uintptr_t entry_sled) {
  if (is_entry(target_of(instruction), entry_sled) || may_jump_anywhere(instruction)) {
    return XA_FLOW_TO_ENTRY;
  }
  if (is_bl(*instruction) || (*instruction & 0xfefff000) == 0xd63f0000) return XA_FLOW_CALL;
  return is_prologue(*instruction) ? XA_FLOW_PROLOGUE : XA_FLOW_ONWARD;
}
