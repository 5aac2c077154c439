/* What the agent says about itself in the profiles' comments. Unknown figures are -1. */
#pragma once

#include "analysis/analysis.h"

struct xa_loss {
  const char *kind; /* "profiles" for the comment `lost_profiles`. */
  int64_t count;
};

struct xa_health_point {
  const struct xa_process *process;
  int64_t start_ns, end_ns, sequence, rss_bytes, agent_memory_bytes;
  double overhead_percent;
};

struct xa_health {
  double overhead_percent; /* The mean, by time. */
  double max_overhead_percent;
  int64_t max_agent_memory_bytes;
  int64_t functions_timed, functions_counted, functions_off; /* In the last window that says. */
  int64_t missing_windows;      /* Gaps in the processes' sequence numbers. */
  const struct xa_loss *losses; /* Greatest first; only those that happened. */
  size_t loss_count;
  const struct xa_health_point *windows; /* By process, oldest first. */
  size_t window_count;
};

struct xa_health xa_view_health(struct xa_analysis *analysis);
