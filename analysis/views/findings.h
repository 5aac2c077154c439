/* The few sentences that someone should read first. */
#pragma once

#include "analysis/analysis.h"

struct xa_finding {
  const char
      *kind; /* "leak", "growth", "stall", "busy", "cpu", "calls", "heap", "overhead" or "loss". */
  bool is_problem;
  const char *headline;
  const char *detail;   /* May be "". */
  const char *function; /* These three may be NULL. */
  const struct xa_stack *stack;
  const struct xa_process *process;
};

struct xa_findings {
  struct xa_finding *findings; /* Leaks and stalls first. */
  size_t count;
};

struct xa_findings xa_view_findings(struct xa_analysis *analysis);
