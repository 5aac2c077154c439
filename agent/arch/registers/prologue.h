/* Reads ARM32 code where tables are absent or do not apply. Compilers give C code no tables there
 * unless asked, and much of Debian's libc has none.
 *
 * A function that makes a call has saved lr, so the nearest `push {..., lr}` before a call site is
 * that function's own, and the instructions just after it say how large the frame is. Data among
 * the code or an alloca can mislead this, so each rule is marked as doubtful. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/unwind/rule.h"
#include "agent/unwind/tables/ehabi.h"

#define XA_LONGEST_FUNCTION (64 * 1024) /* Bytes. */
#define XA_LONGEST_PROLOGUE 32          /* Instructions. */

bool xa_arm_is_call(uint32_t instruction);

/* Whether, at `pc`, an ARM-mode function has nothing on the stack and will return through lr. */
bool xa_arm_is_frameless(uintptr_t pc);

/* Each may spoil `rule` and fail. Interrupted code may be a leaf with no push, so there the search
 * stops at whatever could be the end of the function before. */
bool xa_arm_read_prologue(uintptr_t pc, bool interrupted, struct xa_rule *rule);
bool xa_thumb_read_prologue(uintptr_t pc, bool interrupted, struct xa_rule *rule);

/* The rule just after a push of `registers`, which came after `bytes_before` of other pushes. */
static inline void xa_prologue_begin_rule(struct xa_rule *rule, uint32_t registers,
                                          int32_t bytes_before) {
  *rule = (struct xa_rule){
      .cfa_register = XA_ARM_SP,
      .cfa_offset = bytes_before + __builtin_popcount(registers) * 4,
      .return_register = XA_ARM_LR,
      .flags = XA_RULE_DOUBTFUL,
  };
  for (int32_t offset = -rule->cfa_offset; registers; registers &= registers - 1, offset += 4) {
    xa_rule_set(rule, __builtin_ctz(registers), XA_RESTORE_AT_OFFSET, offset);
  }
}
