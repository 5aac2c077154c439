/* The tables of the ARM exception handling ABI: .ARM.exidx and .ARM.extab. They describe a
 * function's body, and are wrong within its prologue and epilogues. */
#pragma once

#include <stdbool.h>

#include "agent/modules/modules.h"
#include "agent/unwind/rule.h"

enum { XA_ARM_FP = 11, XA_ARM_SP = 13, XA_ARM_LR = 14, XA_ARM_PC = 15 };

/* The rule for the function at `address`; false if it "cannot unwind" or its entry is malformed. */
bool xa_ehabi_rule(const struct xa_module *module, uintptr_t address, struct xa_rule *rule);
