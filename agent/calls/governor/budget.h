/* Keeps the cost of timing within the budget, by moving functions between timed and counted. */
#pragma once

#include <stdint.h>

/* `budget_percent` may be XA_BUDGET_OFF. */
void xa_budget_start(double budget_percent);

/* Returns when it next wants to run, or XA_NEVER: the meter wakes it when that is needed.
 * Context: the governor's thread. */
int64_t xa_budget_tend(int64_t now_ns);

void xa_budget_restart_clocks(void);
