/* DWARF call frame information, as x86-64 and AArch64 have it. */
#pragma once

#include <stdbool.h>

#include "agent/modules/modules.h"
#include "agent/unwind/rule.h"

/* The rule for the instruction at `address`; false if there is none or the tables are malformed. */
bool xa_cfi_rule(const struct xa_module *module, uintptr_t address, struct xa_rule *rule);
