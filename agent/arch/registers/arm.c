#include <string.h>

#include "agent/arch/registers/prologue.h"
#include "agent/arch/registers/registers.h"
#include "agent/unwind/peek.h"
#include "agent/unwind/tables/ehabi.h"

enum { THUMB_BIT = 1, CPSR_THUMB = 1 << 5 };

const uint8_t xa_sp_register = XA_ARM_SP, xa_link_register = XA_ARM_LR;

__attribute__((naked)) void xa_registers_capture(struct xa_registers *registers) {
  __asm__(
      "str lr, [r0]\n"
      "add r1, r0, #4 * (1 + 4)\n"
      "stm r1, {r4-r11}\n"
      "str sp, [r0, #4 * (1 + 13)]\n"
      "bx lr");
}

void xa_registers_from_context(struct xa_registers *registers, const ucontext_t *context) {
  const mcontext_t *saved = &context->uc_mcontext;
  memcpy(registers->values, (const char *)saved + offsetof(mcontext_t, arm_r0),
         (XA_ARM_PC + 1) * sizeof(uintptr_t));
  registers->pc = saved->arm_pc | (saved->arm_cpsr & CPSR_THUMB ? THUMB_BIT : 0);
}

uintptr_t xa_code_address(uintptr_t pc) {
  return pc & ~(uintptr_t)THUMB_BIT;
}

void xa_code_amend_rule(uintptr_t pc, bool interrupted, struct xa_rule *rule) {
  if (rule->flags & XA_RULE_SIGNAL) return;
  bool is_arm = !(pc & THUMB_BIT);
  if (is_arm && interrupted && xa_arm_is_frameless(pc)) {
    *rule = (struct xa_rule){
        .cfa_register = XA_ARM_SP, .return_register = XA_ARM_LR, .flags = XA_RULE_DOUBTFUL};
  } else if (rule->flags & XA_RULE_MISSING) {
    bool found = is_arm ? xa_arm_read_prologue(pc, interrupted, rule)
                        : xa_thumb_read_prologue(xa_code_address(pc), interrupted, rule);
    if (!found) rule->flags = XA_RULE_MISSING;
  } else if (interrupted) {
    rule->flags |= XA_RULE_DOUBTFUL; /* This may be a prologue or an epilogue. */
  }
}

/* A handler returns to code that puts the number of sigreturn or rt_sigreturn in r7. */
static bool is_signal_return(struct xa_peeker *code, uintptr_t address) {
  uintptr_t word;
  if (!xa_peek(code, xa_code_address(address), 4, &word)) return false;
  return address & THUMB_BIT ? word == 0x0777f04f || word == 0x07adf04f
                             : word == 0xe3a07077 || word == 0xe3a070ad;
}

bool xa_code_follows_call(uintptr_t return_address) {
  struct xa_peeker code = {0};
  if (is_signal_return(&code, return_address)) return true;
  uintptr_t word;
  if (!xa_peek(&code, xa_code_address(return_address) - 4, 4, &word)) return false;
  if (!(return_address & THUMB_BIT)) return return_address % 4 == 0 && xa_arm_is_call(word);
  bool is_bl_or_blx = (word & 0xc000f800) == 0xc000f000;
  bool is_blx_register = (word & 0xff870000) == 0x47800000;
  return is_bl_or_blx || is_blx_register;
}
