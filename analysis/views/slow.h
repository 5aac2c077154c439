/* The worst calls, grouped by the function to blame: the innermost slow one.
 *
 * A call is a stall if it took far longer than its function usually does, or made a caller do so.
 * Stalls come before functions that are always slow, such as a poll loop or main. Within each kind
 * the sum of a function's worst five calls decides, so a stall that recurs beats a somewhat longer
 * one that struck once, as when the thread lost its CPU. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/views/latency.h"

struct xa_slow_call {
  const struct xa_stack *stack;
  const struct xa_process *process;
  int64_t duration_ns, end_ns, thread_id;
  const char *thread_name, *span_id, *root_span_id; /* "" if unknown. */
  const char *labels;                               /* "endpoint=/cart, tenant=a" */

  /* For a stall, the outermost call that it made unusually slow, which may be the call itself.
   * Otherwise `victim.function` is NULL. */
  struct xa_latency victim;
  int64_t victim_duration_ns;
};

struct xa_slow_function {
  struct xa_latency latency; /* Names the function. */
  bool is_stall;
  int64_t blamed_count;             /* Of the calls that the agent kept, so a lower bound. */
  const struct xa_slow_call *calls; /* The worst few, slowest first. */
  size_t call_count;
  const struct xa_slow_call *example; /* The worst stall, or else the worst call. */
  int64_t weight_ns;                  /* What it is ranked by. */
};

struct xa_slow_calls {
  struct xa_slow_function *functions;
  size_t count;
};

struct xa_slow_calls xa_view_slow_calls(struct xa_analysis *analysis);
