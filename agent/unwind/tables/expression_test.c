#include "agent/unwind/tables/expression.h"

#include <criterion/criterion.h>
#include <dwarf.h>

static uintptr_t registers[XA_REGISTER_COUNT];
static uintptr_t result;

#define EVALUATE(...) evaluate((const uint8_t[]){sizeof(const uint8_t[]){__VA_ARGS__}, __VA_ARGS__})

static bool evaluate(const uint8_t *block) {
  struct xa_peeker peeker = {0};
  struct xa_cursor cursor = {.next = (uintptr_t)block, .left = (size_t)block[0] + 1};
  return xa_expression_evaluate(cursor, registers, &peeker, &result);
}

Test(expression, plt_entry_before_and_after_its_push) {
  registers[7] = 1000;
  for (uintptr_t pc = 0x400; pc < 0x410; pc++) {
    registers[16] = pc;
    cr_assert(EVALUATE(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
                       DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus));
    cr_expect_eq(result, pc < 0x40b ? 1008 : 1016);
  }
}

Test(expression, realigned_stack) {
  static uintptr_t frame[2] = {77};
  registers[6] = (uintptr_t)&frame[1];
  cr_assert(EVALUATE(DW_OP_breg6, 0x78, DW_OP_deref));
  cr_expect_eq(result, 77);
  cr_assert(EVALUATE(DW_OP_const1u, 200, DW_OP_const1s, 0xe0, DW_OP_and, DW_OP_const2s, 0xff, 0xff,
                     DW_OP_plus));
  cr_expect_eq(result, 191);
}

Test(expression, failures) {
  cr_expect_not(EVALUATE(DW_OP_lit8, DW_OP_deref), "unreadable");
  cr_expect_not(EVALUATE(DW_OP_skip, 0xfd, 0xff), "endless");
  cr_expect_not(EVALUATE(DW_OP_skip, 9, 0), "jumps out");
  cr_expect_not(EVALUATE(DW_OP_plus), "too few operands");
  cr_expect_not(EVALUATE(DW_OP_bregx, 46, 0), "a register that is not tracked");
}
