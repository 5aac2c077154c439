/* The table of functions for one sample type. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/views/latency.h"

enum xa_call_mode {
  XA_CALLS_UNKNOWN, /* It has no sleds, or no call began in these windows. */
  XA_CALLS_TIMED,
  XA_CALLS_COUNTED,   /* Its time is in its caller's. */
  XA_CALLS_MIXED,     /* Times cover only the timed calls. */
  XA_CALLS_ESTIMATED, /* The count may be short. */
};

struct xa_function_summary {
  const char *function;
  int64_t self, total; /* The total counts a recursive function once in each stack. */
  int64_t calls, timed_calls;
  enum xa_call_mode mode;
  int64_t per_call_ns; /* Total wall time over timed calls, or -1. */
  struct xa_latency latency;
};

enum xa_function_order { XA_BY_SELF, XA_BY_TOTAL, XA_BY_CALLS };

struct xa_function_table {
  const struct xa_sample_type *type;
  int64_t total;
  struct xa_function_summary *functions;
  size_t count;
};

/* Holds the functions that have a value. For wall time it also holds those that are only counted.
 * Empty if `type` is NULL. */
struct xa_function_table xa_view_functions(struct xa_analysis *analysis,
                                           const struct xa_sample_type *type,
                                           enum xa_function_order order);

/* "timed", "counted", "mixed", "estimated", or "" if unknown. */
const char *xa_call_mode_name(enum xa_call_mode mode);
