/* Reads ARM-mode code, not Thumb, where tables are absent or do not apply. Compilers give C code
 * on ARM32 no tables unless asked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/unwind/rule.h"

bool xa_arm_is_call(uint32_t instruction);

/* Whether, at `pc`, the function has nothing on the stack and will return through lr. */
bool xa_arm_is_frameless(uintptr_t pc);

/* Makes a doubtful rule from the nearest prologue before `pc`. May spoil `rule` and fail. */
bool xa_arm_read_prologue(uintptr_t pc, bool interrupted, struct xa_rule *rule);
