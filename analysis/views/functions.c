#include "analysis/views/functions.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/state.h"
#include "analysis/views/stacks.h"
#include "exporter/profile/names.h"

struct sum {
  int64_t self, total;
  size_t last_stack; /* The number of the last stack that was added to `total`. */
};

struct sums {
  struct sum *by_function;
  size_t stack_count;
  int64_t total;
};

static void add_stack(void *context, const struct xa_stack *stack, int64_t value) {
  struct sums *sums = context;
  sums->stack_count++;
  sums->total = xa_sum(sums->total, value);
  for (size_t i = 0; i < stack->depth; i++) {
    struct sum *sum = &sums->by_function[stack->frames[i]->function_index];
    if (i == 0) sum->self = xa_sum(sum->self, value);
    if (sum->last_stack != sums->stack_count) sum->total = xa_sum(sum->total, value);
    sum->last_stack = sums->stack_count;
  }
}

static struct sums sum_by_function(struct xa_analysis *analysis,
                                   const struct xa_sample_type *type) {
  struct sums sums = {.by_function =
                          XA_ARENA_NEW(&analysis->arena, struct sum, analysis->functions.count)};
  if (sums.by_function) xa_visit_stacks(analysis, type, add_stack, &sums);
  return sums;
}

static enum xa_call_mode mode_of(const struct xa_function_row *row) {
  if (row->calls_may_be_short) return XA_CALLS_ESTIMATED;
  if (row->counted_calls > 0) return row->timed_calls > 0 ? XA_CALLS_MIXED : XA_CALLS_COUNTED;
  return row->timed_calls > 0 ? XA_CALLS_TIMED : XA_CALLS_UNKNOWN;
}

static int compare(const void *left, const void *right, void *context) {
  const struct xa_function_summary *a = left;
  const struct xa_function_summary *b = right;
  const int orders[] = {
      [XA_BY_SELF] = XA_DESCENDING(a->self, b->self),
      [XA_BY_TOTAL] = XA_DESCENDING(a->total, b->total),
      [XA_BY_CALLS] = XA_DESCENDING(a->calls, b->calls),
  };
  int order = orders[*(enum xa_function_order *)context];
  for (size_t i = 0; order == 0 && i < XA_LENGTH(orders); i++) order = orders[i];
  return order ? order : strcmp(a->function, b->function);
}

struct xa_function_table xa_view_functions(struct xa_analysis *analysis,
                                           const struct xa_sample_type *type,
                                           enum xa_function_order order) {
  const struct xa_sample_type *wall_type = xa_analysis_type(analysis, XA_TYPE_WALL_TIME);
  struct sums sums = sum_by_function(analysis, type);
  struct sums wall = type == wall_type ? sums : sum_by_function(analysis, wall_type);
  struct xa_function_table table = {
      .type = type,
      .total = sums.total,
      .functions =
          XA_ARENA_NEW(&analysis->arena, struct xa_function_summary, analysis->functions.count),
  };
  if (!type || !sums.by_function || !wall.by_function || !table.functions) return table;

  for (size_t i = 0; i < analysis->functions.count; i++) {
    const struct xa_function_row *row = analysis->functions.items[i];
    enum xa_call_mode mode = mode_of(row);
    if (!sums.by_function[i].last_stack && (type != wall_type || mode == XA_CALLS_UNKNOWN)) {
      continue;
    }
    bool is_timed = wall_type && row->timed_calls > 0;
    table.functions[table.count++] = (struct xa_function_summary){
        .function = row->name,
        .self = sums.by_function[i].self,
        .total = sums.by_function[i].total,
        .calls = xa_sum(row->timed_calls, row->counted_calls),
        .timed_calls = row->timed_calls,
        .mode = mode,
        .per_call_ns = is_timed ? wall.by_function[i].total / row->timed_calls : -1,
        .latency = xa_view_latency(analysis, row->name),
    };
  }
  qsort_r(table.functions, table.count, sizeof *table.functions, compare, &order);
  return table;
}

const char *xa_call_mode_name(enum xa_call_mode mode) {
  static const char *const names[] = {
      [XA_CALLS_UNKNOWN] = "",
      [XA_CALLS_TIMED] = "timed",
      [XA_CALLS_COUNTED] = XA_MODE_COUNTED,
      [XA_CALLS_MIXED] = "mixed",
      [XA_CALLS_ESTIMATED] = XA_MODE_ESTIMATED,
  };
  return names[mode];
}
