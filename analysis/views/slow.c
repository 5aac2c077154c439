#include "analysis/views/slow.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/state.h"

/* A call is unusual from this many times its function's median. */
enum { STALL_FACTOR = 5 };

static bool is_unusual(const struct xa_latency *usual, int64_t duration_ns) {
  return usual->count > 0 && duration_ns / STALL_FACTOR >= usual->p50_ns;
}

static struct xa_slow_call judge(struct xa_analysis *analysis, const struct xa_blamed_call *blamed,
                                 const struct xa_latency *own) {
  struct xa_slow_call call = {
      .stack = blamed->stack,
      .process = blamed->process,
      .duration_ns = blamed->duration_ns,
      .end_ns = blamed->end_ns,
      .thread_id = blamed->thread_id,
      .thread_name = blamed->thread_name,
      .span_id = blamed->span_id,
      .root_span_id = blamed->root_span_id,
      .labels = blamed->labels,
  };
  for (size_t i = blamed->outer_count + 1; i-- > 0;) {
    const struct xa_outer_call *outer = i > 0 ? &blamed->outer[i - 1] : NULL;
    struct xa_latency usual = outer ? xa_view_latency(analysis, outer->function->name) : *own;
    int64_t duration_ns = outer ? outer->duration_ns : blamed->duration_ns;
    if (is_unusual(&usual, duration_ns)) {
      call.victim = usual;
      call.victim_duration_ns = duration_ns;
      break;
    }
  }
  return call;
}

static struct xa_slow_function describe(struct xa_analysis *analysis,
                                        const struct xa_function_row *row,
                                        struct xa_slow_call *calls) {
  struct xa_slow_function function = {
      .latency = xa_view_latency(analysis, row->name),
      .blamed_count = row->blame->count,
      .calls = calls,
      .call_count = row->blame->worst_count,
      .example = calls,
  };
  for (size_t i = function.call_count; i-- > 0;) {
    calls[i] = judge(analysis, &row->blame->worst[i], &function.latency);
    function.weight_ns = xa_sum(function.weight_ns, calls[i].duration_ns);
    if (calls[i].victim.function) {
      function.is_stall = true;
      function.example = &calls[i];
    }
  }
  return function;
}

static int worst_first(const void *left, const void *right) {
  const struct xa_slow_function *a = left;
  const struct xa_slow_function *b = right;
  if (a->is_stall != b->is_stall) return XA_DESCENDING(a->is_stall, b->is_stall);
  int order = XA_DESCENDING(a->weight_ns, b->weight_ns);
  return order ? order : strcmp(a->latency.function, b->latency.function);
}

struct xa_slow_calls xa_view_slow_calls(struct xa_analysis *analysis) {
  struct xa_arena *arena = &analysis->arena;
  struct xa_slow_calls view = {
      .functions = XA_ARENA_NEW(arena, struct xa_slow_function, analysis->functions.count)};
  if (!view.functions) return view;
  for (size_t i = 0; i < analysis->functions.count; i++) {
    const struct xa_function_row *row = analysis->functions.items[i];
    if (!row->blame) continue;
    struct xa_slow_call *calls = XA_ARENA_NEW(arena, struct xa_slow_call, XA_WORST_CALLS);
    if (calls) view.functions[view.count++] = describe(analysis, row, calls);
  }
  qsort(view.functions, view.count, sizeof *view.functions, worst_first);
  return view;
}
