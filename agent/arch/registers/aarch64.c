#include <signal.h>
#include <stddef.h>

#include "agent/arch/aarch64/layout.h"
#include "agent/arch/registers/registers.h"
#include "agent/unwind/peek.h"

enum { LR = 30, SP = 31, PC = 32, INSTRUCTION = 4, LONGEST_PLT_ENTRY = 6 };

#define BR_X17 0xd61f0220U
#define MOV_X8_SIGRETURN_THEN_SVC UINT64_C(0xd4000001d2801168)

const uint8_t xa_sp_register = SP, xa_link_register = LR;

__attribute__((naked)) void xa_registers_capture(struct xa_registers *registers) {
  __asm__(
      "str x30, [x0]\n"
      "stp x19, x20, [x0, #8 * (1 + 19)]\n"
      "stp x21, x22, [x0, #8 * (1 + 21)]\n"
      "stp x23, x24, [x0, #8 * (1 + 23)]\n"
      "stp x25, x26, [x0, #8 * (1 + 25)]\n"
      "stp x27, x28, [x0, #8 * (1 + 27)]\n"
      "stp x29, x30, [x0, #8 * (1 + 29)]\n"
      "mov x1, sp\n"
      "str x1, [x0, #8 * (1 + 31)]\n"
      "ret");
}

void xa_registers_from_context(struct xa_registers *registers, const ucontext_t *context) {
  for (size_t i = 0; i <= LR; i++) registers->values[i] = context->uc_mcontext.regs[i];
  registers->values[SP] = context->uc_mcontext.sp;
  registers->pc = registers->values[PC] = context->uc_mcontext.pc;
}

/* xpaclri, spelt as a hint: it does nothing on a CPU without pointer authentication. */
uintptr_t xa_code_address(uintptr_t pc) {
  register uintptr_t link __asm__("x30") = pc;
  __asm__("hint #7" : "+r"(link));
  return link;
}

/* The kernel's trampoline has no tables. At its sp lie the siginfo and then the context, whose
 * x0 to x30, sp and pc are in DWARF's order. */
static void describe_signal_frame(struct xa_rule *rule) {
  *rule = (struct xa_rule){
      .cfa_register = SP,
      .cfa_offset = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs),
      .return_register = PC,
      .flags = XA_RULE_SIGNAL,
  };
  for (int64_t i = 0; i <= PC; i++) xa_rule_set(rule, i, XA_RESTORE_AT_OFFSET, i * 8);
}

static bool starts_sigreturn(struct xa_peeker *code, uintptr_t pc) {
  uintptr_t pair;
  return xa_peek(code, pc, sizeof pair, &pair) && pair == MOV_X8_SIGRETURN_THEN_SVC;
}

static bool is_in_plt(struct xa_peeker *code, uintptr_t pc) {
  for (int i = 0; i < LONGEST_PLT_ENTRY; i++, pc += INSTRUCTION) {
    uintptr_t instruction;
    if (!xa_peek(code, pc, INSTRUCTION, &instruction)) return false;
    if (instruction == BR_X17) return true;
  }
  return false;
}

/* The body of a sled that is far from its stubs: see agent/arch/aarch64/sled.c. It starts by
 * pushing a stub's frame and loading x16, and that frame lasts for three instructions. */
static bool is_in_far_sled(uintptr_t pc) {
  const uint64_t body_start = UINT64_C(0x58000090) << 32 | PUSH_STUB_FRAME;
  struct xa_peeker code = {0};
  for (uintptr_t at = pc - INSTRUCTION; pc - at <= 3 * (uintptr_t)INSTRUCTION; at -= INSTRUCTION) {
    uintptr_t pair;
    if (xa_peek(&code, at, sizeof pair, &pair) && pair == body_start) return true;
  }
  return false;
}

void xa_code_amend_rule(uintptr_t pc, bool interrupted, struct xa_rule *rule) {
  if (interrupted && is_in_far_sled(pc)) {
    *rule = (struct xa_rule){.cfa_register = SP, .cfa_offset = STUB_FRAME, .return_register = LR};
    xa_rule_set(rule, LR, XA_RESTORE_AT_OFFSET, STUB_FRAME_X30 - STUB_FRAME);
  }
  /* Old kernels do have tables for the trampoline, which skip the interrupted function. */
  if (!(rule->flags & (XA_RULE_MISSING | XA_RULE_SIGNAL))) return;
  pc = xa_code_address(pc);
  struct xa_peeker code = {0};
  /* A thread may be interrupted between the trampoline's two instructions. */
  if (starts_sigreturn(&code, pc) || (interrupted && starts_sigreturn(&code, pc - INSTRUCTION))) {
    describe_signal_frame(rule);
  } else if (interrupted && is_in_plt(&code, pc)) {
    *rule = (struct xa_rule){.cfa_register = SP, .return_register = LR, .flags = XA_RULE_DOUBTFUL};
  }
}

bool xa_code_follows_call(uintptr_t return_address) {
  struct xa_peeker code = {0};
  uintptr_t call;
  if (!xa_peek(&code, xa_code_address(return_address) - INSTRUCTION, INSTRUCTION, &call)) {
    return false;
  }
  bool is_bl = (call & 0xfc000000) == 0x94000000;
  bool is_blr = (call & 0xfefff000) == 0xd63f0000; /* With its authenticating forms. */
  return is_bl || is_blr;
}
