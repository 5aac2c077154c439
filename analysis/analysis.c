#include "analysis/analysis.h"

#include <string.h>

#include "analysis/core/reading.h"
#include "base/memory.h"

struct xa_analysis *xa_analysis_new(const struct xa_analysis_options *options) {
  struct xa_analysis *analysis = xa_alloc(sizeof *analysis);
  if (analysis && options) analysis->options = *options;
  return analysis;
}

static void free_type(struct xa_type_row *type) {
  for (size_t i = 0; i < type->last.count; i++) {
    xa_free(((struct xa_last_values *)type->last.items[i])->values);
  }
  xa_rows_free(&type->last);
  xa_rows_free(&type->sums);
}

static void free_process(struct xa_process_row *process) {
  for (size_t i = 0; i < process->heap.count; i++) xa_free(process->heap.snapshots[i].blocks);
  xa_free(process->heap.snapshots);
}

void xa_analysis_free(struct xa_analysis *analysis) {
  if (!analysis) return;
  for (size_t i = 0; i < analysis->types.count; i++) free_type(analysis->types.items[i]);
  for (size_t i = 0; i < analysis->processes.count; i++) free_process(analysis->processes.items[i]);
  for (size_t i = 0; i < analysis->functions.count; i++) {
    xa_rows_free(&((struct xa_function_row *)analysis->functions.items[i])->buckets);
  }
  for (size_t i = 0; i < analysis->windows.count; i++) {
    xa_free(((struct xa_window_row *)analysis->windows.items[i])->focus);
  }
  struct xa_rows *tables[] = {&analysis->texts,   &analysis->functions, &analysis->frames,
                              &analysis->stacks,  &analysis->types,     &analysis->processes,
                              &analysis->windows, &analysis->labels,    &analysis->losses};
  for (size_t i = 0; i < XA_LENGTH(tables); i++) xa_rows_free(tables[i]);
  xa_arena_free(&analysis->arena);
  xa_free(analysis);
}

enum xa_analysis_outcome xa_analysis_add(struct xa_analysis *analysis,
                                         const struct xa_profile *profile,
                                         const struct xa_profile_origin *origin) {
  static void (*const steps[])(struct xa_reading *) = {
      xa_read_stacks, xa_read_values, xa_read_calls, xa_read_slow_calls, xa_read_heap,
  };
  struct xa_reading reading = {.analysis = analysis, .profile = profile};
  enum xa_analysis_outcome outcome =
      xa_read_window(&reading, origin ? origin : &(struct xa_profile_origin){0});
  analysis->filtered_count += outcome == XA_PROFILE_FILTERED;
  analysis->duplicate_count += outcome == XA_PROFILE_DUPLICATE;
  for (size_t i = 0; outcome == XA_PROFILE_TAKEN && i < XA_LENGTH(steps); i++) {
    steps[i](&reading);
    analysis->arena.failed |= reading.scratch.failed;
    if (analysis->arena.failed) outcome = XA_PROFILE_NO_MEMORY;
  }
  xa_arena_free(&reading.scratch);
  return outcome;
}

bool xa_analysis_failed(const struct xa_analysis *analysis) {
  return analysis->arena.failed;
}

struct xa_analysis_summary xa_analysis_summary(const struct xa_analysis *analysis) {
  /* The public structs come first in their rows. */
  struct xa_analysis_summary summary = {
      .profile_count = analysis->windows.count,
      .filtered_count = analysis->filtered_count,
      .duplicate_count = analysis->duplicate_count,
      .folded_count = analysis->folded_count,
      .processes = (const struct xa_process *const *)analysis->processes.items,
      .process_count = analysis->processes.count,
      .types = (const struct xa_sample_type *const *)analysis->types.items,
      .type_count = analysis->types.count,
      .labels = (const struct xa_label_value *const *)analysis->labels.items,
      .label_count = analysis->labels.count,
  };
  for (size_t i = 0; i < summary.process_count; i++) {
    const struct xa_process *process = analysis->processes.items[i];
    if (i == 0 || process->start_ns < summary.start_ns) summary.start_ns = process->start_ns;
    summary.end_ns = XA_MAX(summary.end_ns, process->end_ns);
  }
  return summary;
}

const struct xa_sample_type *xa_analysis_type(const struct xa_analysis *analysis,
                                              const char *name) {
  if (!name) return analysis->default_type;
  for (size_t i = 0; i < analysis->types.count; i++) {
    const struct xa_sample_type *type = analysis->types.items[i];
    if (strcmp(type->name, name) == 0) return type;
  }
  return NULL;
}

bool xa_is_marker(const char *function) {
  return function[0] == '[' && function[strlen(function) - 1] == ']';
}
