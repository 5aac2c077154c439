/* Each process's live heap over time, with its stacks ranked by steady growth. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/views/growth.h"

struct xa_leak {
  const struct xa_stack *stack;
  const struct xa_stack_frame *site; /* The innermost frame that is not an allocator's. */
  struct xa_growth growth;
  int64_t bytes, objects; /* In the last snapshot. */
  int64_t age_s;          /* Of its oldest block, roughly; -1 if unknown. */
  bool was_freed_at_exit; /* If so, the figures above are from the snapshot before. */
  const int64_t *series;  /* Its bytes in each of the heap's snapshots. */
};

struct xa_heap_point {
  int64_t time_ns, live_bytes;
  int64_t rss_bytes; /* -1 if unknown. */
};

struct xa_heap {
  const struct xa_process *process;
  const struct xa_heap_point *points; /* Oldest first; a long history is thinned evenly. */
  size_t point_count;                 /* At least 1. */
  struct xa_leak *stacks;             /* By trend, then by rate or else by size. */
  size_t stack_count;
  const char *advice; /* Why this cannot show a leak, and what would help; or NULL. */
};

struct xa_heaps {
  struct xa_heap *heaps; /* The process with the worst stack first. */
  size_t count;
  const char *advice; /* Set if there is no heap at all. */
};

struct xa_heaps xa_view_leaks(struct xa_analysis *analysis);
