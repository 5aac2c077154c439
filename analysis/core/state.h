/* What the analysis remembers. The files beside this one write it, a profile at a time; the views
 * only read it. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/core/rows.h"
#include "base/macros.h"

enum {
  XA_WORST_CALLS = 5, /* Kept for each function. */
  XA_OUTER_CALLS = 8, /* Kept for each of those. */
};

/* A call that was slow because of a call inside it. */
struct xa_outer_call {
  const struct xa_function_row *function;
  int64_t duration_ns;
};

struct xa_blamed_call {
  const struct xa_stack *stack;
  const struct xa_process *process;
  int64_t duration_ns, end_ns, thread_id;
  const char *thread_name, *span_id, *root_span_id, *labels;
  struct xa_outer_call outer[XA_OUTER_CALLS]; /* From the inside out. */
  size_t outer_count;
};

/* The slow calls that a function is to blame for. */
struct xa_blame {
  struct xa_blamed_call worst[XA_WORST_CALLS]; /* Slowest first. */
  size_t worst_count;
  int64_t count;
};

struct xa_bucket_row {
  int64_t latency_ns, count;
};

struct xa_function_row {
  const char *name;
  uint32_t index;
  int64_t timed_calls, counted_calls;
  bool calls_may_be_short;
  struct xa_rows buckets; /* Of xa_bucket_row. */
  int64_t slowest_ns;     /* Exact, from slow-calls. */
  struct xa_blame *blame;
};

struct xa_stack_value {
  const struct xa_stack *stack;
  int64_t value;
};

/* A process's last profile of a snapshot type. */
struct xa_last_values {
  int64_t time_ns;
  struct xa_stack_value *values;
  size_t count, capacity;
};

struct xa_type_row {
  struct xa_sample_type type;
  struct xa_rows sums; /* Of xa_stack_value, by stack. */
  struct xa_rows last; /* Of xa_last_values, by process. */
};

/* Live blocks of one stack and age. */
struct xa_live_blocks {
  const struct xa_stack *stack;
  uint64_t origin; /* A hash of the stack's addresses, whatever their names; 0 if unknown. */
  int64_t bytes, objects, age_s; /* The age is -1 if unknown. */
  double variance;               /* Of `bytes`, from the sampling. */
};

struct xa_heap_snapshot {
  int64_t time_ns, rss_bytes;
  bool is_at_exit;
  struct xa_live_blocks *blocks;
  size_t count, capacity;
};

/* A process's live heap over time: the last snapshot in each slot of 2^slot_bits ns. */
struct xa_heap_history {
  struct xa_heap_snapshot *snapshots; /* Oldest first. */
  size_t count, capacity;
  unsigned slot_bits;
  int64_t sampling_distance;
};

struct xa_process_row {
  struct xa_process process;
  struct xa_heap_history heap;
};

/* Unknown figures are -1. */
struct xa_window_row {
  const struct xa_process *process;
  int64_t start_ns, end_ns, sequence;
  int64_t rss_bytes, agent_memory_bytes, functions_timed, functions_counted, functions_off;
  double overhead_percent;
  struct xa_bucket_row *focus; /* The histogram of the function in focus. */
  size_t focus_count, focus_capacity;
};

struct xa_loss_row {
  const char *kind;
  int64_t count;
};

struct xa_analysis {
  struct xa_analysis_options options;
  struct xa_arena arena;
  struct xa_rows texts, functions, frames, stacks, types, processes, windows, labels, losses;
  const struct xa_sample_type *default_type;
  size_t stack_bytes, live_block_count, filtered_count, duplicate_count;
  uint64_t folded_count;
};

/* A lasting copy; "" if memory ran out. */
const char *xa_keep_text(struct xa_analysis *analysis, const char *text);
const char *xa_keep_printf(struct xa_analysis *analysis, const char *format, ...) XA_PRINTF(2, 3);

/* XA_RESERVE() that marks the analysis as failed. */
#define XA_KEEP_ROOM(analysis, items, capacity, count) \
  (XA_RESERVE(items, capacity, count) || !((analysis)->arena.failed = true))

static inline struct xa_function_row *xa_function_of(const struct xa_analysis *analysis,
                                                     const struct xa_stack_frame *frame) {
  return analysis->functions.items[frame->function_index];
}

/* A file may hold any numbers, so sums stop at the limits instead of wrapping. */
static inline int64_t xa_sum(int64_t a, int64_t b) {
  int64_t sum;
  if (!__builtin_add_overflow(a, b, &sum)) return XA_MAX(sum, -INT64_MAX);
  return b > 0 ? INT64_MAX : -INT64_MAX;
}

static inline int64_t xa_round(double value) {
  if (!(value > -0x1p63)) return -INT64_MAX;
  return value < 0x1p63 ? (int64_t)__builtin_round(value) : INT64_MAX;
}

/* For qsort(): negative if `a` is the greater. */
#define XA_DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))
