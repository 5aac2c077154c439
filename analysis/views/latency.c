#include "analysis/views/latency.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/state.h"

/* A bucket's value is within 5% of its calls', which also makes them within this of it. */
#define BUCKET_ERROR 1.06

/* With fewer, as for main and for threads' own functions, percentiles say little. */
enum { FEW_CALLS = 10 };

static int fastest_first(const void *left, const void *right) {
  const struct xa_latency_bucket *a = left;
  const struct xa_latency_bucket *b = right;
  return XA_DESCENDING(b->latency_ns, a->latency_ns);
}

/* By nearest rank: the least value that this share of the calls do not exceed. */
static int64_t percentile(const struct xa_latency *latency, int64_t per_mille) {
  int64_t rank =
      latency->count / 1000 * per_mille + (latency->count % 1000 * per_mille + 999) / 1000;
  int64_t seen = 0;
  for (size_t i = 0; i + 1 < latency->bucket_count; i++) {
    seen = xa_sum(seen, latency->buckets[i].count);
    if (seen >= rank) return XA_MIN(latency->buckets[i].latency_ns, latency->max_ns);
  }
  if (rank == latency->count) return latency->max_ns;
  return XA_MIN(latency->buckets[latency->bucket_count - 1].latency_ns, latency->max_ns);
}

static struct xa_latency summarize(const char *function, struct xa_latency_bucket *buckets,
                                   size_t count, int64_t slowest_ns) {
  struct xa_latency latency = {.function = function};
  if (!buckets || count == 0) return latency;
  qsort(buckets, count, sizeof *buckets, fastest_first);
  latency.buckets = buckets;
  latency.bucket_count = count;
  for (size_t i = 0; i < count; i++) {
    latency.count = xa_sum(latency.count, buckets[i].count);
    latency.sum_ns += (double)buckets[i].count * (double)buckets[i].latency_ns;
  }
  int64_t top_ns = buckets[count - 1].latency_ns;
  latency.max_ns = (double)slowest_ns * BUCKET_ERROR >= (double)top_ns ? slowest_ns : top_ns;
  latency.p50_ns = percentile(&latency, 500);
  latency.p90_ns = percentile(&latency, 900);
  latency.p99_ns = percentile(&latency, 990);
  latency.p999_ns = percentile(&latency, 999);
  return latency;
}

struct xa_latency xa_view_latency(struct xa_analysis *analysis, const char *function) {
  const struct xa_function_row *row = xa_rows_find(&analysis->functions, xa_text_key(function));
  if (!row) return (struct xa_latency){.function = xa_keep_text(analysis, function)};
  size_t count = row->buckets.count;
  struct xa_latency_bucket *buckets =
      XA_ARENA_NEW(&analysis->arena, struct xa_latency_bucket, count);
  for (size_t i = 0; buckets && i < count; i++) {
    const struct xa_bucket_row *bucket = row->buckets.items[i];
    buckets[i] = (struct xa_latency_bucket){bucket->latency_ns, bucket->count};
  }
  return summarize(row->name, buckets, count, row->slowest_ns);
}

static int by_sum(const void *left, const void *right) {
  const struct xa_latency *a = left;
  const struct xa_latency *b = right;
  int order = XA_DESCENDING(a->count >= FEW_CALLS, b->count >= FEW_CALLS);
  if (!order) order = XA_DESCENDING(a->sum_ns, b->sum_ns);
  return order ? order : strcmp(a->function, b->function);
}

struct xa_latencies xa_view_latencies(struct xa_analysis *analysis) {
  struct xa_latencies view = {
      .functions = XA_ARENA_NEW(&analysis->arena, struct xa_latency, analysis->functions.count)};
  if (!view.functions) return view;
  for (size_t i = 0; i < analysis->functions.count; i++) {
    const struct xa_function_row *row = analysis->functions.items[i];
    if (row->buckets.count) view.functions[view.count++] = xa_view_latency(analysis, row->name);
  }
  qsort(view.functions, view.count, sizeof *view.functions, by_sum);
  return view;
}

static int oldest_first(const void *left, const void *right) {
  const struct xa_latency_point *a = left;
  const struct xa_latency_point *b = right;
  return XA_DESCENDING(b->end_ns, a->end_ns);
}

struct xa_latency_history xa_view_latency_history(struct xa_analysis *analysis) {
  struct xa_latency_point *points =
      XA_ARENA_NEW(&analysis->arena, struct xa_latency_point, analysis->windows.count);
  if (!points) return (struct xa_latency_history){0};
  size_t count = 0;
  for (size_t i = 0; i < analysis->windows.count; i++) {
    const struct xa_window_row *window = analysis->windows.items[i];
    if (window->focus_count == 0) continue;
    struct xa_latency_bucket *buckets =
        XA_ARENA_NEW(&analysis->arena, struct xa_latency_bucket, window->focus_count);
    for (size_t j = 0; buckets && j < window->focus_count; j++) {
      buckets[j] = (struct xa_latency_bucket){window->focus[j].latency_ns, window->focus[j].count};
    }
    points[count++] = (struct xa_latency_point){
        window->process, window->start_ns, window->end_ns,
        summarize(analysis->options.focus, buckets, window->focus_count, 0)};
  }
  qsort(points, count, sizeof *points, oldest_first);
  return (struct xa_latency_history){points, count};
}
