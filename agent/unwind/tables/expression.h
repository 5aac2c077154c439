/* DWARF expressions, with which tables describe PLTs, signal frames and realigned stacks. */
#pragma once

#include <stdbool.h>

#include "agent/unwind/peek.h"
#include "agent/unwind/rule.h"
#include "agent/unwind/tables/cursor.h"

/* `block` is at the expression's length. `value` holds the first operand, and then the result.
 * False for a bad read, an unknown operation or one that runs too long. */
bool xa_expression_evaluate(struct xa_cursor block, const uintptr_t registers[XA_REGISTER_COUNT],
                            struct xa_peeker *peeker, uintptr_t *value);
