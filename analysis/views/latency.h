/* How long the timed calls took, from the merged histograms. */
#pragma once

#include "analysis/analysis.h"

struct xa_latency_bucket {
  int64_t latency_ns, count;
};

/* A percentile is the value of the bucket that holds the call of that rank, so it is within 5%.
 * The maximum is exact if the call was slow enough to be in `slow-calls`. */
struct xa_latency {
  const char *function;
  int64_t count; /* 0 if no timed call has ended. */
  int64_t p50_ns, p90_ns, p99_ns, p999_ns, max_ns;
  double sum_ns;
  const struct xa_latency_bucket *buckets; /* Fastest first. */
  size_t bucket_count;
};

struct xa_latencies {
  struct xa_latency *functions; /* By `sum_ns`, but those with only a few calls last. */
  size_t count;
};

struct xa_latencies xa_view_latencies(struct xa_analysis *analysis);
struct xa_latency xa_view_latency(struct xa_analysis *analysis, const char *function);

struct xa_latency_point {
  const struct xa_process *process;
  int64_t start_ns, end_ns;
  struct xa_latency latency;
};

struct xa_latency_history {
  const struct xa_latency_point *points; /* Oldest first. */
  size_t count;
};

/* The windows in which the function of the `focus` option has timed calls. */
struct xa_latency_history xa_view_latency_history(struct xa_analysis *analysis);
