#include "analysis/views/findings.h"

#include <string.h>

#include "analysis/core/state.h"
#include "analysis/views/functions.h"
#include "analysis/views/health.h"
#include "analysis/views/leaks.h"
#include "analysis/views/slow.h"
#include "analysis/views/units.h"
#include "base/buffer.h"
#include "exporter/profile/names.h"

enum {
  MOST_FINDINGS = 16,
  MOST_OF_A_KIND = 3,
  NAMES_IN_A_LIST = 3,
  MINOR_FRACTION = 3, /* A leak or stall this many times smaller than the worst is left out. */
};

static void add(struct xa_findings *view, struct xa_finding finding) {
  if (!finding.detail) finding.detail = "";
  if (view->count < MOST_FINDINGS) view->findings[view->count++] = finding;
}

static const char *keep_buffer(struct xa_analysis *analysis, struct xa_buffer *buffer) {
  analysis->arena.failed |= buffer->failed;
  const char *kept = xa_keep_text(analysis, buffer->data ? buffer->data : "");
  xa_buffer_free(buffer);
  return kept;
}

static struct xa_finding leak_finding(struct xa_analysis *analysis, const struct xa_heap *heap,
                                      const struct xa_leak *leak) {
  struct xa_buffer detail = {0};
  xa_buffer_printf(&detail,
                   leak->was_freed_at_exit ? "It held %s in %s, until that was freed at exit."
                                           : "It holds %s in %s.",
                   xa_format_bytes((double)leak->bytes).text, heap->process->name);
  const struct xa_leak *largest = leak;
  for (size_t i = 0; i < heap->stack_count; i++) {
    if (heap->stacks[i].bytes > largest->bytes) largest = &heap->stacks[i];
  }
  if (largest->growth.trend == XA_TREND_LEVELLED || largest->growth.trend == XA_TREND_FLAT) {
    xa_buffer_printf(&detail, " %s holds more, %s, but is not growing.", largest->site->function,
                     xa_format_bytes((double)largest->bytes).text);
  }
  return (struct xa_finding){
      .kind = "leak",
      .is_problem = true,
      .headline =
          xa_keep_printf(analysis, "Leak: %s grows by %s a minute (± %s)", leak->site->function,
                         xa_format_bytes(leak->growth.bytes_per_minute).text,
                         xa_format_bytes(leak->growth.error_per_minute).text),
      .detail = keep_buffer(analysis, &detail),
      .function = leak->site->function,
      .stack = leak->stack,
      .process = heap->process,
  };
}

static bool is_reported(const struct xa_findings *view, const struct xa_stack *stack) {
  for (size_t i = 0; i < view->count; i++) {
    if (view->findings[i].stack == stack) return true;
  }
  return false;
}

static void find_leaks(struct xa_analysis *analysis, const struct xa_heaps *heaps,
                       struct xa_findings *view) {
  for (size_t i = 0; i < heaps->count; i++) {
    const struct xa_heap *heap = &heaps->heaps[i];
    for (size_t j = 0; j < heap->stack_count && view->count < MOST_OF_A_KIND; j++) {
      const struct xa_leak *leak = &heap->stacks[j];
      double worst_rate = heaps->heaps[0].stacks[0].growth.bytes_per_minute;
      if (leak->growth.trend == XA_TREND_GROWING && !is_reported(view, leak->stack) &&
          leak->growth.bytes_per_minute * MINOR_FRACTION >= worst_rate) {
        add(view, leak_finding(analysis, heap, leak));
      }
    }
  }
}

/* With no leak to name, the likeliest candidate is still worth a line. */
static void find_growth(struct xa_analysis *analysis, const struct xa_heaps *heaps,
                        struct xa_findings *view) {
  if (heaps->count == 0 || heaps->heaps[0].stack_count == 0) return;
  const struct xa_leak *leak = heaps->heaps[0].stacks;
  const struct xa_growth *growth = &leak->growth;
  if ((growth->trend != XA_TREND_UNEVEN && growth->trend != XA_TREND_UNCERTAIN) ||
      growth->bytes_per_minute < growth->error_per_minute) {
    return;
  }
  struct xa_finding finding = leak_finding(analysis, heaps->heaps, leak);
  finding.kind = "growth";
  finding.is_problem = false;
  finding.headline = xa_keep_printf(
      analysis, "Possible leak: %s grew by %s a minute (± %s), but %s", leak->site->function,
      xa_format_bytes(growth->bytes_per_minute).text,
      xa_format_bytes(growth->error_per_minute).text,
      growth->trend == XA_TREND_UNEVEN ? "not steadily" : "that rests on few samples");
  add(view, finding);
}

static struct xa_finding stall_finding(struct xa_analysis *analysis,
                                       const struct xa_slow_function *function) {
  const struct xa_slow_call *call = function->example;
  struct xa_buffer detail = {0};
  if (call->victim.function != function->latency.function) {
    xa_buffer_printf(&detail, "It held up %s, which", call->victim.function);
  } else {
    xa_buffer_printf(&detail, "It");
  }
  xa_buffer_printf(&detail, " usually takes %s (p99 %s).",
                   xa_format_duration((double)call->victim.p50_ns).text,
                   xa_format_duration((double)call->victim.p99_ns).text);
  if (*call->labels) xa_buffer_printf(&detail, " Labels: %s.", call->labels);
  if (*call->span_id) xa_buffer_printf(&detail, " Span %s.", call->span_id);
  return (struct xa_finding){
      .kind = "stall",
      .is_problem = true,
      .headline = xa_keep_printf(
          analysis, "Stall: %s took %s (%s slow call%s seen)", function->latency.function,
          xa_format_duration((double)call->duration_ns).text,
          xa_format_count(function->blamed_count).text, xa_plural(function->blamed_count)),
      .detail = keep_buffer(analysis, &detail),
      .function = function->latency.function,
      .stack = call->stack,
      .process = call->process,
  };
}

static void find_stalls(struct xa_analysis *analysis, struct xa_findings *view) {
  struct xa_slow_calls slow = xa_view_slow_calls(analysis);
  for (size_t i = 0; i < XA_MIN(slow.count, (size_t)MOST_OF_A_KIND); i++) {
    const struct xa_slow_function *function = &slow.functions[i];
    if (function->is_stall && function->weight_ns >= slow.functions[0].weight_ns / MINOR_FRACTION) {
      add(view, stall_finding(analysis, function));
    }
  }
}

/* Names the functions with the most self value of a type, or with the most calls. */
static void find_busiest(struct xa_analysis *analysis, struct xa_findings *view, const char *kind,
                         const char *title, const struct xa_sample_type *type) {
  struct xa_function_table table = xa_view_functions(analysis, type, XA_BY_SELF);
  struct xa_buffer names = {0};
  const char *first = NULL;
  for (size_t i = 0, named = 0; i < table.count && named < NAMES_IN_A_LIST; i++) {
    const struct xa_function_summary *function = &table.functions[i];
    if (function->self <= 0 || xa_is_marker(function->function)) continue;
    if (named++ == 0) first = function->function;
    xa_buffer_printf(&names, "%s %s (%s)", named > 1 ? "," : "", function->function,
                     xa_format_value(function->self, type->unit).text);
  }
  if (!first) return;
  const char *headline = xa_keep_printf(analysis, "%s:%s", title, keep_buffer(analysis, &names));
  add(view, (struct xa_finding){.kind = kind, .headline = headline, .function = first});
}

static void find_heap(struct xa_analysis *analysis, const struct xa_heaps *heaps,
                      struct xa_findings *view) {
  if (heaps->count == 0) return;
  const struct xa_heap *heap = &heaps->heaps[0];
  const struct xa_heap_point *last = &heap->points[heap->point_count - 1];
  struct xa_buffer headline = {0};
  xa_buffer_printf(&headline, "Live heap: %s", xa_format_bytes((double)last->live_bytes).text);
  if (last->rss_bytes >= 0) {
    xa_buffer_printf(&headline, ", RSS %s", xa_format_bytes((double)last->rss_bytes).text);
  }
  if (heaps->count > 1) xa_buffer_printf(&headline, " (%s)", heap->process->name);
  add(view, (struct xa_finding){.kind = "heap",
                                .headline = keep_buffer(analysis, &headline),
                                .detail = heap->advice,
                                .process = heap->process});
}

static void find_overhead(struct xa_analysis *analysis, const struct xa_health *health,
                          struct xa_findings *view) {
  if (health->overhead_percent < 0 || health->functions_timed < 0 ||
      (health->functions_timed == 0 && health->functions_counted <= 0)) {
    return;
  }
  add(view, (struct xa_finding){
                .kind = "overhead",
                .headline = xa_keep_printf(
                    analysis, "Agent: about %.2f%% overhead, %s functions timed and %s counted",
                    health->overhead_percent, xa_format_count(health->functions_timed).text,
                    xa_format_count(XA_MAX(health->functions_counted, 0)).text)});
}

static void find_losses(struct xa_analysis *analysis, const struct xa_health *health,
                        struct xa_findings *view) {
  struct xa_buffer list = {0};
  for (size_t i = 0; i < health->loss_count; i++) {
    xa_buffer_printf(&list, ", " XA_KEY_LOST_PREFIX "%s=%s", health->losses[i].kind,
                     xa_format_count(health->losses[i].count).text);
  }
  if (health->missing_windows > 0) {
    xa_buffer_printf(&list, ", %s window%s missing", xa_format_count(health->missing_windows).text,
                     xa_plural(health->missing_windows));
  }
  if (analysis->folded_count > 0) {
    xa_buffer_printf(&list, ", too many stacks to keep apart (see [other callers])");
  }
  if (list.size > 0) {
    add(view,
        (struct xa_finding){.kind = "loss",
                            .is_problem = true,
                            .headline = xa_keep_printf(analysis, "Incomplete: %s", list.data + 2)});
  }
  xa_buffer_free(&list);
}

struct xa_findings xa_view_findings(struct xa_analysis *analysis) {
  struct xa_findings view = {.findings =
                                 XA_ARENA_NEW(&analysis->arena, struct xa_finding, MOST_FINDINGS)};
  if (!view.findings) return view;
  struct xa_heaps heaps = xa_view_leaks(analysis);
  find_leaks(analysis, &heaps, &view);
  find_growth(analysis, &heaps, &view);
  find_stalls(analysis, &view);

  const struct xa_sample_type *usual = xa_analysis_type(analysis, NULL);
  const struct xa_sample_type *cpu = xa_analysis_type(analysis, XA_TYPE_CPU_TIME);
  const struct xa_sample_type *calls = xa_analysis_type(analysis, XA_TYPE_CALLS);
  find_busiest(analysis, &view, "cpu", "Most CPU time", cpu);
  if (usual && usual != cpu && usual != calls) {
    find_busiest(analysis, &view, "busy", xa_keep_printf(analysis, "Most %s", usual->name), usual);
  }
  find_busiest(analysis, &view, "calls", "Most calls", calls);

  find_heap(analysis, &heaps, &view);
  struct xa_health health = xa_view_health(analysis);
  find_overhead(analysis, &health, &view);
  find_losses(analysis, &health, &view);
  return view;
}
