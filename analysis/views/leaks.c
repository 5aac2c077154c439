#include "analysis/views/leaks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/core/state.h"
#include "analysis/views/units.h"
#include "base/clock.h"

/* RSS that grows by this much, and four times more than the live heap, is worth a remark. */
enum { NOTABLE_RSS_GROWTH = 16 << 20 };

/* One stack while its process's snapshots are gathered. */
struct track {
  struct xa_leak leak;
  struct xa_growth_point points[];
};

static bool is_allocator(const char *function) {
  static const char *const prefixes[] = {
      "operator new", "std::", "__gnu_cxx::", "alloc::", "__rust", "__rdl_", "__GI_"};
  static const char *const names[] = {"malloc",  "calloc",   "realloc",  "reallocarray",
                                      "strdup",  "__strdup", "strndup",  "__strndup",
                                      "xmalloc", "xcalloc",  "xrealloc", "xstrdup"};
  for (size_t i = 0; i < XA_LENGTH(prefixes); i++) {
    if (strncmp(function, prefixes[i], strlen(prefixes[i])) == 0) return true;
  }
  for (size_t i = 0; i < XA_LENGTH(names); i++) {
    if (strcmp(function, names[i]) == 0) return true;
  }
  return false;
}

static const struct xa_stack_frame *site_of(const struct xa_stack *stack) {
  for (size_t i = 0; i < stack->depth; i++) {
    const char *function = stack->frames[i]->function;
    if (!is_allocator(function) && !xa_is_marker(function)) return stack->frames[i];
  }
  return stack->frames[0];
}

/* The agent reads large debug files late, so a stack may gain names and lines in mid-run. Its older
 * blocks take the newest names, or a level cache would seem to have sprung from nothing. */
static void use_newest_names(struct xa_arena *arena, const struct xa_heap_history *history) {
  struct xa_rows by_origin = {0};
  for (size_t i = history->count; i-- > 0;) {
    for (size_t j = 0; j < history->snapshots[i].count; j++) {
      struct xa_live_blocks *blocks = &history->snapshots[i].blocks[j];
      if (!blocks->origin) continue;
      const struct xa_stack **newest = (const struct xa_stack **)xa_rows_get(
          &by_origin, arena, XA_KEY(blocks->origin), sizeof(const struct xa_stack *));
      if (!newest) continue;
      if (!*newest) *newest = blocks->stack;
      blocks->stack = *newest;
    }
  }
  xa_rows_free(&by_origin);
}

/* Only the stacks of the last two snapshots can matter: all others have been freed. */
static void gather(struct xa_rows *tracks, struct xa_arena *arena,
                   const struct xa_heap_history *history, struct xa_heap_point *totals) {
  use_newest_names(arena, history);
  size_t track_size = sizeof(struct track) + history->count * sizeof(struct xa_growth_point);
  for (size_t i = history->count; i-- > 0;) {
    const struct xa_heap_snapshot *snapshot = &history->snapshots[i];
    totals[i] = (struct xa_heap_point){snapshot->time_ns, 0, snapshot->rss_bytes};
    for (size_t j = 0; j < snapshot->count; j++) {
      const struct xa_live_blocks *blocks = &snapshot->blocks[j];
      totals[i].live_bytes = xa_sum(totals[i].live_bytes, blocks->bytes);
      uintptr_t key = (uintptr_t)blocks->stack;
      struct track *track = i + 2 >= history->count
                                ? xa_rows_get(tracks, arena, XA_KEY(key), track_size)
                                : xa_rows_find(tracks, XA_KEY(key));
      if (!track) continue;
      if (!track->leak.stack) track->leak = (struct xa_leak){.stack = blocks->stack, .age_s = -1};
      track->points[i].bytes += (double)blocks->bytes;
      track->points[i].variance += blocks->variance;
    }
  }
}

/* The snapshot that ends a stack's story. What a program tidies up on its way out may have been
 * growing without bound until then, so it is judged as it was before. */
static size_t last_of(const struct track *track, const struct xa_heap_history *history) {
  size_t last = history->count - 1;
  bool was_freed_at_exit = last >= XA_GROWTH_MIN_SNAPSHOTS && history->snapshots[last].is_at_exit &&
                           track->points[last].bytes < track->points[last - 1].bytes * 0.9;
  return last - was_freed_at_exit;
}

static void note_last_blocks(struct xa_rows *tracks, const struct xa_heap_history *history,
                             size_t last) {
  const struct xa_heap_snapshot *snapshot = &history->snapshots[last];
  for (size_t i = 0; i < snapshot->count; i++) {
    const struct xa_live_blocks *blocks = &snapshot->blocks[i];
    uintptr_t key = (uintptr_t)blocks->stack;
    struct track *track = xa_rows_find(tracks, XA_KEY(key));
    if (!track || last_of(track, history) != last) continue;
    track->leak.objects = xa_sum(track->leak.objects, blocks->objects);
    track->leak.age_s = XA_MAX(track->leak.age_s, blocks->age_s);
    for (size_t j = 0; j < last; j++) {
      double seconds_ago = (double)(snapshot->time_ns - history->snapshots[j].time_ns) / XA_SECOND;
      if ((double)blocks->age_s >= seconds_ago) {
        track->points[j].surviving_variance += blocks->variance;
      }
    }
  }
}

/* False if the stack holds nothing. */
static bool judge(struct xa_analysis *analysis, struct track *track,
                  const struct xa_heap_history *history) {
  int64_t *series = XA_ARENA_NEW(&analysis->arena, int64_t, history->count);
  if (!series) return false;
  for (size_t i = 0; i < history->count; i++) {
    track->points[i].time_ns = history->snapshots[i].time_ns;
    series[i] = xa_round(track->points[i].bytes);
  }
  size_t last = last_of(track, history);
  struct xa_leak *leak = &track->leak;
  leak->site = site_of(leak->stack);
  leak->series = series;
  leak->bytes = series[last];
  leak->was_freed_at_exit = last + 1 < history->count;
  leak->growth = xa_judge_growth(track->points, last + 1);
  return leak->bytes > 0;
}

static int worst_stack_first(const void *left, const void *right) {
  const struct xa_leak *a = left;
  const struct xa_leak *b = right;
  int order = XA_DESCENDING(b->growth.trend, a->growth.trend);
  if (!order && a->growth.trend <= XA_TREND_UNCERTAIN) {
    order = XA_DESCENDING(a->growth.bytes_per_minute, b->growth.bytes_per_minute);
  }
  if (!order) order = XA_DESCENDING(a->bytes, b->bytes);
  return order ? order : strcmp(a->site->function, b->site->function);
}

static int worst_heap_first(const void *left, const void *right) {
  const struct xa_heap *a = left;
  const struct xa_heap *b = right;
  int order = a->stack_count && b->stack_count ? worst_stack_first(a->stacks, b->stacks)
                                               : XA_DESCENDING(a->stack_count, b->stack_count);
  return order ? order : strcmp(a->process->name, b->process->name);
}

static const char *advice_on_rss(struct xa_analysis *analysis, const struct xa_heap *heap) {
  const struct xa_heap_point *middle = &heap->points[(heap->point_count - 1) / 2];
  const struct xa_heap_point *last = &heap->points[heap->point_count - 1];
  if (middle->rss_bytes < 0 || last->rss_bytes < 0 || analysis->options.label_count) return NULL;
  int64_t rss_growth = last->rss_bytes - middle->rss_bytes;
  if (rss_growth < NOTABLE_RSS_GROWTH || rss_growth / 4 < last->live_bytes - middle->live_bytes) {
    return NULL;
  }
  return xa_keep_printf(analysis,
                        "RSS grew by %s in the second half, and the live heap does not explain it. "
                        "Look at mmap, thread stacks, fragmentation, or an allocator that the "
                        "agent does not see.",
                        xa_format_bytes((double)rss_growth).text);
}

static const char *advice_on(struct xa_analysis *analysis, const struct xa_heap *heap,
                             int64_t distance) {
  if (heap->point_count < XA_GROWTH_MIN_SNAPSHOTS) {
    return xa_keep_printf(analysis,
                          "Too little data to judge growth: %zu snapshot%s, and it takes %d. Run "
                          "for longer, or shorten PROFILING_UPLOAD_PERIOD.",
                          heap->point_count, xa_plural((int64_t)heap->point_count),
                          XA_GROWTH_MIN_SNAPSHOTS);
  }
  const char *on_rss = advice_on_rss(analysis, heap);
  if (on_rss) return on_rss;
  if (distance <= 1 || (heap->stack_count && heap->stacks[0].growth.trend == XA_TREND_GROWING)) {
    return NULL;
  }
  /* A verdict takes about ten new samples in the second half of the time. */
  double minutes = (double)(heap->points[heap->point_count - 1].time_ns - heap->points[0].time_ns) /
                   (60.0 * XA_SECOND);
  return xa_keep_printf(
      analysis,
      "Too little data to rule out a leak slower than about %s a minute. To see "
      "one, run for longer, or set PROFILING_ALLOCATION_SAMPLING_DISTANCE=%" PRId64 " (now %" PRId64
      ").",
      xa_format_bytes(10 * (double)distance / (minutes / 2)).text, XA_MAX(distance / 16, 1),
      distance);
}

static struct xa_heap heap_of(struct xa_analysis *analysis, const struct xa_process_row *process,
                              struct xa_heap_point *points) {
  const struct xa_heap_history *history = &process->heap;
  struct xa_arena scratch = {0};
  struct xa_rows tracks = {0};
  gather(&tracks, &scratch, history, points);
  note_last_blocks(&tracks, history, history->count - 1);
  if (history->count > 1) note_last_blocks(&tracks, history, history->count - 2);
  struct xa_heap heap = {
      .process = &process->process,
      .points = points,
      .point_count = history->count,
      .stacks = XA_ARENA_NEW(&analysis->arena, struct xa_leak, tracks.count),
  };
  for (size_t i = 0; heap.stacks && i < tracks.count; i++) {
    struct track *track = tracks.items[i];
    if (judge(analysis, track, history)) heap.stacks[heap.stack_count++] = track->leak;
  }
  if (heap.stacks) qsort(heap.stacks, heap.stack_count, sizeof *heap.stacks, worst_stack_first);
  heap.advice = advice_on(analysis, &heap, history->sampling_distance);
  analysis->arena.failed |= scratch.failed;
  xa_rows_free(&tracks);
  xa_arena_free(&scratch);
  return heap;
}

struct xa_heaps xa_view_leaks(struct xa_analysis *analysis) {
  struct xa_arena *arena = &analysis->arena;
  struct xa_heaps view = {.heaps = XA_ARENA_NEW(arena, struct xa_heap, analysis->processes.count)};
  if (!view.heaps) return view;
  for (size_t i = 0; i < analysis->processes.count; i++) {
    const struct xa_process_row *process = analysis->processes.items[i];
    struct xa_heap_point *points = XA_ARENA_NEW(arena, struct xa_heap_point, process->heap.count);
    if (points && process->heap.count)
      view.heaps[view.count++] = heap_of(analysis, process, points);
  }
  qsort(view.heaps, view.count, sizeof *view.heaps, worst_heap_first);
  if (view.count == 0) {
    view.advice = "These profiles have no live heap. Set PROFILING_HEAP_LIVE_ENABLED=true.";
  }
  return view;
}
