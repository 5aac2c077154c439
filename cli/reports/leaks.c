#include <string.h>

#include "analysis/json.h"
#include "analysis/views/units.h"
#include "base/clock.h"
#include "cli/reports/pieces.h"
#include "cli/reports/report.h"
#include "cli/reports/reports.h"
#include "cli/terminal/table.h"

enum { MOST_BARS = 12, STACK_DEPTH = 32, OTHER_STACKS = 3, OTHER_STACK_DEPTH = 6 };

static bool check(const struct xa_report *report) {
  const char *advice = xa_view_leaks(report->analysis).advice;
  if (advice) xa_complain("%s", advice);
  return !advice;
}

static void add_history(struct xa_table *out, const struct xa_leak *leak, size_t count) {
  int64_t most = 1;
  for (size_t i = 0; i < count; i++) most = XA_MAX(most, leak->series[i]);
  size_t bar_count = XA_MIN(count, (size_t)MOST_BARS);
  double heights[MOST_BARS];
  for (size_t i = 0; i < bar_count; i++) {
    size_t point = (i + 1) * count / bar_count - 1;
    heights[i] = (double)leak->series[point] / (double)most;
  }
  struct xa_buffer bars = {0};
  if (count > 1) xa_draw_bars(&bars, heights, bar_count);
  xa_table_add(out, bars.data ? bars.data : "");
  xa_buffer_free(&bars);
}

static void add_row(struct xa_table *out, const struct xa_heap *heap, size_t index) {
  const struct xa_leak *leak = &heap->stacks[index];
  const struct xa_growth *growth = &leak->growth;
  bool has_rate = growth->trend <= XA_TREND_UNCERTAIN;
  xa_table_add(out, xa_format_count((int64_t)index + 1).text);
  xa_table_add(out, xa_trend_name(growth->trend));
  xa_table_add(out, has_rate ? xa_format_bytes(growth->bytes_per_minute).text : "");
  xa_table_add(out, has_rate ? xa_format_bytes(growth->error_per_minute).text : "");
  xa_table_add(out, xa_format_bytes((double)leak->bytes).text);
  xa_table_add(out, xa_format_count(leak->objects).text);
  const char *age = leak->age_s == 0 ? "new" : "";
  xa_table_add(out,
               leak->age_s > 0 ? xa_format_duration((double)leak->age_s * XA_SECOND).text : age);
  add_history(out, leak, heap->point_count);

  struct xa_buffer site = {0};
  xa_buffer_printf(&site, "%s", leak->site->function);
  if (leak->site->line > 0) {
    xa_buffer_printf(&site, " (%s:%lld)", basename(leak->site->file), (long long)leak->site->line);
  }
  if (leak->was_freed_at_exit) xa_buffer_printf(&site, ", freed at exit");
  xa_table_add(out, site.failed ? "" : site.data);
  xa_buffer_free(&site);
}

static void print_totals(const struct xa_heap *heap) {
  const struct xa_heap_point *first = heap->points;
  const struct xa_heap_point *last = &heap->points[heap->point_count - 1];
  xa_print(stdout, XA_BOLD, "%s", heap->process->name);
  xa_print(stdout, XA_PLAIN, ": live heap %s", xa_format_bytes((double)last->live_bytes).text);
  if (last->rss_bytes >= 0) {
    xa_print(stdout, XA_PLAIN, ", RSS %s", xa_format_bytes((double)last->rss_bytes).text);
  }
  if (first != last) {
    xa_print(stdout, XA_PLAIN, "; %s earlier, %s",
             xa_format_duration((double)(last->time_ns - first->time_ns)).text,
             xa_format_bytes((double)first->live_bytes).text);
    if (first->rss_bytes >= 0) {
      xa_print(stdout, XA_PLAIN, " and %s", xa_format_bytes((double)first->rss_bytes).text);
    }
  }
  putchar('\n');
}

static void print_heap(const struct xa_heap *heap, size_t limit) {
  print_totals(heap);
  size_t shown = XA_MIN(heap->stack_count, limit);
  struct xa_table out = {.headings = {"#", "<TREND", "PER MINUTE", "+/-", "LIVE", "BLOCKS",
                                      "OLDEST", "<HISTORY", "<ALLOCATED IN"}};
  for (size_t i = 0; i < shown; i++) add_row(&out, heap, i);
  xa_table_print(&out, stdout);
  xa_print_rest(heap->stack_count, limit, "stack");

  for (size_t i = 0; i < shown; i++) {
    enum xa_trend trend = heap->stacks[i].growth.trend;
    if (trend != XA_TREND_GROWING && i >= OTHER_STACKS) break;
    xa_print(stdout, trend == XA_TREND_GROWING ? XA_RED : XA_BOLD, "\n%zu. %s", i + 1,
             heap->stacks[i].site->function);
    xa_print(stdout, XA_PLAIN, ": %s\n", xa_trend_name(trend));
    xa_print_stack(stdout, heap->stacks[i].stack,
                   trend <= XA_TREND_UNCERTAIN ? STACK_DEPTH : OTHER_STACK_DEPTH);
  }
  if (heap->advice) {
    putchar('\n');
    xa_print_wrapped(stdout, 0, 0, heap->advice);
  }
}

static void print(const struct xa_report *report) {
  struct xa_heaps view = xa_view_leaks(report->analysis);
  size_t shown = XA_MIN(view.count, report->limit);
  for (size_t i = 0; i < shown; i++) {
    if (i > 0) putchar('\n');
    print_heap(&view.heaps[i], report->limit);
  }
  xa_print_rest(view.count, shown, "heap");
}

static json_t *to_json(const struct xa_report *report) {
  struct xa_heaps view = xa_view_leaks(report->analysis);
  return xa_json_leaks(&view, report->limit);
}

static int run(const struct xa_invocation *invocation) {
  return xa_report_run(
      invocation, &(struct xa_report_kind){
                      .default_limit = 10, .check = check, .print = print, .to_json = to_json});
}

const struct xa_command xa_leaks_command = {
    .name = "leaks",
    .operands = XA_REPORT_OPERANDS,
    .completion = XA_COMPLETE_FILE,
    .summary = "Rank the live heap's stacks by steady growth",
    .description =
        "A stack is growing if it rose all through the second half of the time, by more than "
        "sampling explains. It then ranks above a cache that has levelled off, however large. +/- "
        "is the 95% error of the rate. Each process is judged alone, and needs at least four "
        "windows with PROFILING_HEAP_LIVE_ENABLED=true.\n" XA_REPORT_PATHS,
    .examples =
        "xray-agent leaks profiles/\n"
        "xray-agent leaks --service shop --since 6h http://127.0.0.1:8126",
    .shared_flags = xa_report_flags,
    .run = run,
};
