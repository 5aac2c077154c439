#include "agent/unwind/tables/ehabi.h"

#include <criterion/criterion.h>

#include "agent/unwind/tables/fake_module.h"

enum { FUNCTION = 0x1000, OUT_OF_LINE = 4, PERSONALITY = 0x100 };

/* The words are the second of an index row, and then what follows that row. */
#define PARSE(rule, address, ...)                                 \
  parse(rule, address, (const uint32_t[]){FUNCTION, __VA_ARGS__}, \
        sizeof(const uint32_t[]){FUNCTION, __VA_ARGS__})

static bool parse(struct xa_rule *rule, uintptr_t offset, const uint32_t *words, size_t size) {
  struct xa_fake_module fake;
  const struct xa_module *module = xa_fake_module(&fake, words, size, PT_ARM_EXIDX, 8);
  return xa_ehabi_rule(module, module->bias + offset, rule);
}

Test(ehabi, inline_entry) {
  struct xa_rule rule; /* push {r4, r5, lr}; sub sp, #12 */
  cr_assert(PARSE(&rule, FUNCTION, 0x8002a9b0));
  cr_expect_eq(rule.cfa_register, XA_ARM_SP);
  cr_expect_eq(rule.cfa_offset, 24);
  cr_expect_eq(xa_rule_get(&rule, 4).operand, -12);
  cr_expect_eq(xa_rule_get(&rule, XA_ARM_LR).operand, -4);
}

Test(ehabi, frame_pointer_and_vector_registers_after_a_personality) {
  struct xa_rule rule; /* push {r11, lr}; mov r11, sp; vpush {d8-d9} */
  cr_assert(PARSE(&rule, FUNCTION + 8, OUT_OF_LINE, PERSONALITY, 0x019b43c9, 0x818480b0));
  cr_expect_eq(rule.cfa_register, XA_ARM_FP);
  cr_expect_eq(rule.cfa_offset, 8);
  cr_expect_eq(xa_rule_get(&rule, XA_ARM_FP).operand, -8);
}

Test(ehabi, large_frame) {
  struct xa_rule rule;
  cr_assert(PARSE(&rule, FUNCTION, OUT_OF_LINE, 0x8101b281, 0x01a8b0b0));
  cr_expect_eq(rule.cfa_offset, 0x204 + 129 * 4 + 8);
}

Test(ehabi, popping_pc_is_a_signal_frame) {
  struct xa_rule rule;
  cr_assert(PARSE(&rule, FUNCTION, OUT_OF_LINE, 0x810127b1, 0x0f8fffb0));
  cr_expect_eq(rule.flags, XA_RULE_SIGNAL);
  cr_expect_eq(rule.return_register, XA_ARM_PC);
  cr_expect_eq(rule.cfa_offset + xa_rule_get(&rule, 0).operand, 160);
}

Test(ehabi, refusals) {
  struct xa_rule rule;
  cr_expect_not(PARSE(&rule, FUNCTION - 2, 0x80a8b0b0), "before the first function");
  cr_expect_not(PARSE(&rule, FUNCTION, 1), "cannot unwind");
  cr_expect_not(PARSE(&rule, FUNCTION, 0x808000b0), "refuses to unwind");
  cr_expect_not(PARSE(&rule, FUNCTION, OUT_OF_LINE, 0x8102a8b0), "runs off the segment");
  cr_expect_not(PARSE(&rule, FUNCTION, 0x800000b1), "ends within an opcode");
}
