#include "sidecar/web/answers.h"

#include <string.h>

#include "base/macros.h"
#include "exporter/profile/names.h"

enum { OVERVIEW_ROWS = 6, HEAP_STACKS = 40, SLOW_FUNCTIONS = 100 };

static const struct xa_sample_type *chosen_type(const struct xa_web_subject *subject) {
  return xa_analysis_type(subject->analysis, subject->type);
}

static void drop_markers(struct xa_function_table *table) {
  size_t kept = 0;
  for (size_t i = 0; i < table->count; i++) {
    if (!xa_is_marker(table->functions[i].function)) table->functions[kept++] = table->functions[i];
  }
  table->count = kept;
}

static json_t *overview(const struct xa_web_subject *subject) {
  struct xa_analysis *analysis = subject->analysis;
  /* Wall time would put a thread that only waits at the top. */
  const struct xa_sample_type *cpu = xa_analysis_type(analysis, XA_TYPE_CPU_TIME);
  struct xa_function_table busiest =
      xa_view_functions(analysis, cpu ? cpu : chosen_type(subject), XA_BY_SELF);
  struct xa_findings findings = xa_view_findings(analysis);
  struct xa_slow_calls slow = xa_view_slow_calls(analysis);
  struct xa_heaps heaps = xa_view_leaks(analysis);
  struct xa_health health = xa_view_health(analysis);
  heaps.count = XA_MIN(heaps.count, (size_t)OVERVIEW_ROWS);
  drop_markers(&busiest);
  return json_pack("{so so so so so}", "findings", xa_json_findings(&findings), "busiest",
                   xa_json_functions(&busiest, OVERVIEW_ROWS), "slow",
                   xa_json_slow_calls(&slow, OVERVIEW_ROWS), "leaks",
                   xa_json_leaks(&heaps, HEAP_STACKS), "health", xa_json_health(&health));
}

static json_t *tree(const struct xa_web_subject *subject) {
  struct xa_stack_tree view = xa_view_tree(subject->analysis, chosen_type(subject));
  return xa_json_tree(&view);
}

static json_t *functions(const struct xa_web_subject *subject) {
  struct xa_function_table table =
      xa_view_functions(subject->analysis, chosen_type(subject), XA_BY_SELF);
  return xa_json_functions(&table, SIZE_MAX);
}

static bool has_frame(const struct xa_stack *stack, const char *function) {
  for (size_t i = 0; i < stack->depth; i++) {
    if (strcmp(stack->frames[i]->function, function) == 0) return true;
  }
  return false;
}

/* A call is filed under the innermost slow function, so a caller's are found by their stacks. */
static struct xa_slow_calls slow_calls_through(struct xa_analysis *analysis, const char *function) {
  struct xa_slow_calls slow = xa_view_slow_calls(analysis);
  size_t kept = 0;
  for (size_t i = 0; i < slow.count; i++) {
    bool is_through = false;
    for (size_t j = 0; j < slow.functions[i].call_count && !is_through; j++) {
      is_through = has_frame(slow.functions[i].calls[j].stack, function);
    }
    if (is_through) slow.functions[kept++] = slow.functions[i];
  }
  slow.count = kept;
  return slow;
}

static json_t *one_function(const struct xa_web_subject *subject) {
  struct xa_analysis *analysis = subject->analysis;
  const char *name = subject->function;
  struct xa_function_table row = xa_view_functions(analysis, chosen_type(subject), XA_BY_SELF);
  while (row.count > 0 && strcmp(row.functions->function, name) != 0) row.functions++, row.count--;
  row.count = row.count > 0;
  struct xa_latency latency = xa_view_latency(analysis, name);
  struct xa_latency_history history = xa_view_latency_history(analysis);
  struct xa_callers callers = xa_view_callers(analysis, row.type, name);
  struct xa_slow_calls slow = slow_calls_through(analysis, name);
  return json_pack("{so so so so so}", "table", xa_json_functions(&row, 1), "latency",
                   xa_json_latency(&latency), "history", xa_json_latency_history(&history),
                   "callers", xa_json_callers(&callers), "slow",
                   xa_json_slow_calls(&slow, SLOW_FUNCTIONS));
}

static json_t *slow_calls(const struct xa_web_subject *subject) {
  struct xa_slow_calls slow = xa_view_slow_calls(subject->analysis);
  return json_pack("{sI so}", "function_count", (json_int_t)slow.count, "functions",
                   xa_json_slow_calls(&slow, SLOW_FUNCTIONS));
}

static json_t *leaks(const struct xa_web_subject *subject) {
  struct xa_heaps heaps = xa_view_leaks(subject->analysis);
  return xa_json_leaks(&heaps, HEAP_STACKS);
}

static const struct xa_web_view views[] = {
    {.name = "overview", .answer = overview},
    {.name = "tree", .answer = tree, .is_of_one_type = true},
    {.name = "functions", .answer = functions},
    {.name = "function", .answer = one_function, .needs_function = true},
    {.name = "slow", .answer = slow_calls},
    {.name = "leaks", .answer = leaks},
};

const struct xa_web_view *xa_web_find_view(const char *name, struct xa_fault *fault) {
  for (size_t i = 0; i < XA_LENGTH(views); i++) {
    if (strcmp(views[i].name, name) == 0) return &views[i];
  }
  xa_fail(fault, XA_NOT_FOUND, "there is no view called '%.60s'", name);
  return NULL;
}
