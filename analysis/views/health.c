#include "analysis/views/health.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/state.h"

static int by_process_then_time(const void *left, const void *right) {
  const struct xa_health_point *a = left;
  const struct xa_health_point *b = right;
  int order = XA_DESCENDING(b->process->start_ns, a->process->start_ns);
  if (!order) order = XA_DESCENDING((uintptr_t)a->process, (uintptr_t)b->process);
  return order ? order : XA_DESCENDING(b->start_ns, a->start_ns);
}

static int by_count(const void *left, const void *right) {
  const struct xa_loss *a = left;
  const struct xa_loss *b = right;
  return a->count != b->count ? XA_DESCENDING(a->count, b->count) : strcmp(a->kind, b->kind);
}

static void list_losses(struct xa_analysis *analysis, struct xa_health *health) {
  size_t count = analysis->losses.count;
  struct xa_loss *losses = XA_ARENA_NEW(&analysis->arena, struct xa_loss, count);
  if (!losses) return;
  for (size_t i = 0; i < count; i++) {
    const struct xa_loss_row *row = analysis->losses.items[i];
    losses[i] = (struct xa_loss){row->kind, row->count};
  }
  qsort(losses, count, sizeof *losses, by_count);
  health->losses = losses;
  health->loss_count = count;
}

static void list_windows(struct xa_analysis *analysis, struct xa_health *health) {
  size_t count = analysis->windows.count;
  struct xa_health_point *points = XA_ARENA_NEW(&analysis->arena, struct xa_health_point, count);
  if (!points) return;
  for (size_t i = 0; i < count; i++) {
    const struct xa_window_row *row = analysis->windows.items[i];
    points[i] = (struct xa_health_point){
        row->process,   row->start_ns,           row->end_ns,          row->sequence,
        row->rss_bytes, row->agent_memory_bytes, row->overhead_percent};
  }
  qsort(points, count, sizeof *points, by_process_then_time);
  for (size_t i = 1; i < count; i++) {
    const struct xa_health_point *before = &points[i - 1];
    if (before->process == points[i].process && before->sequence >= 0 &&
        points[i].sequence > before->sequence) {
      health->missing_windows =
          xa_sum(health->missing_windows, points[i].sequence - before->sequence - 1);
    }
  }
  health->windows = points;
  health->window_count = count;
}

struct xa_health xa_view_health(struct xa_analysis *analysis) {
  struct xa_health health = {.max_overhead_percent = -1, .max_agent_memory_bytes = -1};
  struct xa_window_row last = {.functions_timed = -1, .functions_counted = -1, .functions_off = -1};
  double overhead = 0;
  double duration = 0;
  for (size_t i = 0; i < analysis->windows.count; i++) {
    const struct xa_window_row *row = analysis->windows.items[i];
    health.max_overhead_percent = XA_MAX(health.max_overhead_percent, row->overhead_percent);
    health.max_agent_memory_bytes = XA_MAX(health.max_agent_memory_bytes, row->agent_memory_bytes);
    if (row->functions_timed >= 0 && row->end_ns >= last.end_ns) last = *row;
    if (row->overhead_percent < 0) continue;
    overhead += row->overhead_percent * (double)(row->end_ns - row->start_ns);
    duration += (double)(row->end_ns - row->start_ns);
  }
  health.overhead_percent = duration > 0 ? overhead / duration : -1;
  health.functions_timed = last.functions_timed;
  health.functions_counted = last.functions_counted;
  health.functions_off = last.functions_off;
  list_losses(analysis, &health);
  list_windows(analysis, &health);
  return health;
}
