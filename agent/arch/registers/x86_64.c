#include "agent/arch/registers/registers.h"
#include "agent/unwind/peek.h"

enum { SP = 7, RETURN_ADDRESS = 16 };
enum { CALL_RELATIVE = 0xe8, INDIRECT = 0xff, JUMP_THROUGH_GOT = 0x25ff, LONGEST_CALL = 7 };

const uint8_t xa_sp_register = SP, xa_link_register = RETURN_ADDRESS;

__attribute__((naked)) void xa_registers_capture(struct xa_registers *registers) {
  __asm__(
      "mov (%rsp), %rax\n"
      "mov %rax, (%rdi)\n"
      "mov %rbx, 8 * (1 + 3)(%rdi)\n"
      "mov %rbp, 8 * (1 + 6)(%rdi)\n"
      "lea 8(%rsp), %rax\n"
      "mov %rax, 8 * (1 + 7)(%rdi)\n"
      "mov %r12, 8 * (1 + 12)(%rdi)\n"
      "mov %r13, 8 * (1 + 13)(%rdi)\n"
      "mov %r14, 8 * (1 + 14)(%rdi)\n"
      "mov %r15, 8 * (1 + 15)(%rdi)\n"
      "ret");
}

void xa_registers_from_context(struct xa_registers *registers, const ucontext_t *context) {
  static const uint8_t in_dwarf_order[] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
  };
  for (size_t i = 0; i < XA_LENGTH(in_dwarf_order); i++) {
    registers->values[i] = (uintptr_t)context->uc_mcontext.gregs[in_dwarf_order[i]];
  }
  registers->pc = registers->values[RETURN_ADDRESS];
}

uintptr_t xa_code_address(uintptr_t pc) {
  return pc;
}

/* lld writes no tables for its PLT. */
void xa_code_amend_rule(uintptr_t pc, bool interrupted, struct xa_rule *rule) {
  if (!interrupted || !(rule->flags & XA_RULE_MISSING)) return;
  struct xa_peeker code = {0};
  uintptr_t opcode;
  if (!xa_peek(&code, pc, 2, &opcode) || opcode != JUMP_THROUGH_GOT) return;
  *rule = (struct xa_rule){.cfa_register = SP,
                           .cfa_offset = 8,
                           .return_register = RETURN_ADDRESS,
                           .flags = XA_RULE_DOUBTFUL};
  xa_rule_set(rule, RETURN_ADDRESS, XA_RESTORE_AT_OFFSET, -8);
}

bool xa_code_follows_call(uintptr_t return_address) {
  struct xa_peeker code = {0};
  for (uintptr_t size = 2; size <= LONGEST_CALL; size++) {
    uintptr_t start;
    if (!xa_peek(&code, return_address - size, 2, &start)) return false;
    uint8_t opcode = start & 0xff;
    uint8_t extension = start >> 11 & 7;
    if ((opcode == CALL_RELATIVE && size == 5) || (opcode == INDIRECT && extension == 2)) {
      return true;
    }
  }
  return false;
}
