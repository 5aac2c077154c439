/* What recording costs the host, by a model that docs/cost.md checks against measurement. */
#pragma once

#include "agent/calls/tree/tree.h"

/* Measures the clock. Call it once, after xa_scale_start(). */
void xa_cost_start(void);

/* At the rates that a budget of a few percent allows. */
double xa_cost_of_rare_timed_call_ns(void);

double xa_cost_of_ledger_ns(struct xa_tree *ledger, int64_t elapsed_ns);
