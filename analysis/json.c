#include "analysis/json.h"

#include <inttypes.h>

#include "analysis/core/state.h"

/* json_pack() fails on a NULL member, so a failure anywhere reaches the top. */

typedef json_t *converter(const void *item);

static json_t *list(const void *items, size_t count, size_t size, converter *convert) {
  json_t *array = json_array();
  for (size_t i = 0; array && i < count; i++) {
    if (json_array_append_new(array, convert((const char *)items + i * size)) != 0) {
      json_decref(array);
      return NULL;
    }
  }
  return array;
}
#define LIST(items, count, convert) \
  list((const void *)(items), count, sizeof(__typeof__(*(items))), convert)

static json_t *timestamp(int64_t unix_ns) {
  return json_sprintf("%" PRId64, unix_ns);
}

static json_t *known_integer(int64_t number) {
  return number < 0 ? json_null() : json_integer(number);
}

static json_t *known_real(double number) {
  return number < 0 ? json_null() : json_real(number);
}

static json_t *known_text(const char *text) {
  return text && *text ? json_string(text) : json_null();
}

static json_t *integer(const void *item) {
  return json_integer(*(const int64_t *)item);
}

static json_t *frame_json(const void *item) {
  const struct xa_stack_frame *frame = *(const struct xa_stack_frame *const *)item;
  return json_pack("{ss so so}", "function", frame->function, "file", known_text(frame->file),
                   "line", known_integer(frame->line ? frame->line : -1));
}

static json_t *stack_json(const struct xa_stack *stack) {
  return stack ? LIST(stack->frames, stack->depth, frame_json) : json_null();
}

static json_t *process_json(const struct xa_process *process) {
  if (!process) return json_null();
  return json_pack(
      "{ss so so so so so so sI}", "name", process->name, "service", known_text(process->service),
      "version", known_text(process->version), "runtime_id", known_text(process->runtime_id),
      "process_id", known_text(process->process_id), "start_ns", timestamp(process->start_ns),
      "end_ns", timestamp(process->end_ns), "windows", (json_int_t)process->window_count);
}

static json_t *listed_process_json(const void *item) {
  return process_json(*(const struct xa_process *const *)item);
}

static json_t *type_json(const void *item) {
  const struct xa_sample_type *type = *(const struct xa_sample_type *const *)item;
  if (!type) return json_pack("{sn sn sb}", "type", "unit", "snapshot", false);
  return json_pack("{ss ss sb}", "type", type->name, "unit", type->unit, "snapshot",
                   type->is_snapshot);
}

static json_t *label_json(const void *item) {
  const struct xa_label_value *label = *(const struct xa_label_value *const *)item;
  return json_pack("{ss ss}", "key", label->key, "value", label->value);
}

/* Takes both references. */
static json_t *merged(json_t *object, json_t *more) {
  if (json_object_update_new(object, more) == 0) return object;
  json_decref(object);
  return NULL;
}

json_t *xa_json_summary(const struct xa_analysis *analysis) {
  struct xa_analysis_summary summary = xa_analysis_summary(analysis);
  const struct xa_sample_type *usual = xa_analysis_type(analysis, NULL);
  return json_pack(
      "{sI sI sI sI so so ss? so so so}", "profiles", (json_int_t)summary.profile_count, "filtered",
      (json_int_t)summary.filtered_count, "duplicates", (json_int_t)summary.duplicate_count,
      "folded_samples", (json_int_t)summary.folded_count, "start_ns", timestamp(summary.start_ns),
      "end_ns", timestamp(summary.end_ns), "default_type", usual ? usual->name : NULL, "types",
      LIST(summary.types, summary.type_count, type_json), "processes",
      LIST(summary.processes, summary.process_count, listed_process_json), "labels",
      LIST(summary.labels, summary.label_count, label_json));
}

static json_t *percentiles_json(const struct xa_latency *latency) {
  if (latency->count == 0) return json_null();
  return json_pack("{sI sI sI sI sI sI}", "count", (json_int_t)latency->count, "p50_ns",
                   (json_int_t)latency->p50_ns, "p90_ns", (json_int_t)latency->p90_ns, "p99_ns",
                   (json_int_t)latency->p99_ns, "p999_ns", (json_int_t)latency->p999_ns, "max_ns",
                   (json_int_t)latency->max_ns);
}

static json_t *function_json(const void *item) {
  const struct xa_function_summary *row = item;
  bool has_calls = row->mode != XA_CALLS_UNKNOWN;
  return json_pack("{ss sI sI so so so so so}", "function", row->function, "self",
                   (json_int_t)row->self, "total", (json_int_t)row->total, "calls",
                   known_integer(has_calls ? row->calls : -1), "timed_calls",
                   known_integer(has_calls ? row->timed_calls : -1), "mode",
                   known_text(xa_call_mode_name(row->mode)), "per_call_ns",
                   known_integer(row->per_call_ns), "latency", percentiles_json(&row->latency));
}

json_t *xa_json_functions(const struct xa_function_table *table, size_t limit) {
  return merged(type_json((const void *)&table->type),
                json_pack("{sI sI so}", "total", (json_int_t)table->total, "function_count",
                          (json_int_t)table->count, "functions",
                          LIST(table->functions, XA_MIN(table->count, limit), function_json)));
}

static json_t *node_parent(const void *item) {
  return json_integer((json_int_t)((const struct xa_tree_node *)item)->parent);
}

static json_t *node_self(const void *item) {
  return json_integer(((const struct xa_tree_node *)item)->self);
}

static json_t *node_total(const void *item) {
  return json_integer(((const struct xa_tree_node *)item)->total);
}

/* Lists each name once, and for each node the index of its name. */
static json_t *node_names(const struct xa_stack_tree *tree) {
  json_t *names = json_array();
  json_t *indexes = json_array();
  json_t *index_of = json_object();
  bool failed = false;
  for (size_t i = 0; i < tree->count && !failed; i++) {
    const char *name = tree->nodes[i].function ? tree->nodes[i].function : "[all]";
    if (!json_object_get(index_of, name)) {
      failed = json_object_set_new(index_of, name,
                                   json_integer((json_int_t)json_array_size(names))) != 0 ||
               json_array_append_new(names, json_string(name)) != 0;
    }
    failed = failed || json_array_append(indexes, json_object_get(index_of, name)) != 0;
  }
  json_decref(index_of);
  json_t *both = json_pack("{so so}", "names", names, "name", indexes);
  if (!failed) return both;
  json_decref(both);
  return NULL;
}

json_t *xa_json_tree(const struct xa_stack_tree *tree) {
  return merged(merged(type_json((const void *)&tree->type), node_names(tree)),
                json_pack("{so so so}", "parent", LIST(tree->nodes, tree->count, node_parent),
                          "self", LIST(tree->nodes, tree->count, node_self), "total",
                          LIST(tree->nodes, tree->count, node_total)));
}

static json_t *caller_json(const void *item) {
  const struct xa_caller *caller = item;
  return json_pack("{ss sI}", "function", caller->function, "value", (json_int_t)caller->value);
}

json_t *xa_json_callers(const struct xa_callers *callers) {
  return LIST(callers->callers, callers->count, caller_json);
}

static json_t *bucket_json(const void *item) {
  const struct xa_latency_bucket *bucket = item;
  return json_pack("{sI sI}", "latency_ns", (json_int_t)bucket->latency_ns, "count",
                   (json_int_t)bucket->count);
}

static json_t *latency_json(const void *item) {
  const struct xa_latency *latency = item;
  json_t *object = json_pack("{ss si}", "function", latency->function, "count", 0);
  if (latency->count > 0) object = merged(object, percentiles_json(latency));
  return merged(object, json_pack("{so}", "buckets",
                                  LIST(latency->buckets, latency->bucket_count, bucket_json)));
}

json_t *xa_json_latency(const struct xa_latency *latency) {
  return latency_json(latency);
}

json_t *xa_json_latencies(const struct xa_latencies *latencies, size_t limit) {
  return LIST(latencies->functions, XA_MIN(latencies->count, limit), latency_json);
}

static json_t *window_json(const struct xa_process *process, int64_t start_ns, int64_t end_ns) {
  return json_pack("{ss so so}", "process", process->name, "start_ns", timestamp(start_ns),
                   "end_ns", timestamp(end_ns));
}

static json_t *latency_point_json(const void *item) {
  const struct xa_latency_point *point = item;
  return merged(window_json(point->process, point->start_ns, point->end_ns),
                percentiles_json(&point->latency));
}

json_t *xa_json_latency_history(const struct xa_latency_history *history) {
  return LIST(history->points, history->count, latency_point_json);
}

static json_t *victim_json(const struct xa_slow_call *call) {
  if (!call->victim.function) return json_null();
  return json_pack("{ss sI so}", "function", call->victim.function, "duration_ns",
                   (json_int_t)call->victim_duration_ns, "latency",
                   percentiles_json(&call->victim));
}

static json_t *slow_call_json(const void *item) {
  const struct xa_slow_call *call = item;
  return json_pack(
      "{sI so so so sI so so so so so}", "duration_ns", (json_int_t)call->duration_ns, "end_ns",
      timestamp(call->end_ns), "process", process_json(call->process), "thread_name",
      known_text(call->thread_name), "thread_id", (json_int_t)call->thread_id, "span_id",
      known_text(call->span_id), "root_span_id", known_text(call->root_span_id), "labels",
      known_text(call->labels), "victim", victim_json(call), "stack", stack_json(call->stack));
}

static json_t *slow_function_json(const void *item) {
  const struct xa_slow_function *function = item;
  return json_pack("{ss sb sI so so}", "function", function->latency.function, "stall",
                   function->is_stall, "blamed", (json_int_t)function->blamed_count, "latency",
                   percentiles_json(&function->latency), "calls",
                   LIST(function->calls, function->call_count, slow_call_json));
}

json_t *xa_json_slow_calls(const struct xa_slow_calls *slow, size_t limit) {
  return LIST(slow->functions, XA_MIN(slow->count, limit), slow_function_json);
}

static json_t *heap_point_json(const void *item) {
  const struct xa_heap_point *point = item;
  return json_pack("{so sI so}", "time_ns", timestamp(point->time_ns), "live_bytes",
                   (json_int_t)point->live_bytes, "rss_bytes", known_integer(point->rss_bytes));
}

static json_t *leak_json(const struct xa_leak *leak, size_t point_count) {
  const struct xa_growth *growth = &leak->growth;
  bool is_known = growth->trend != XA_TREND_UNKNOWN;
  return json_pack(
      "{ss ss so so sI sI so sb so so}", "function", leak->site->function, "trend",
      xa_trend_name(growth->trend), "bytes_per_minute",
      is_known ? json_integer(xa_round(growth->bytes_per_minute)) : json_null(), "error_per_minute",
      is_known ? json_integer(xa_round(growth->error_per_minute)) : json_null(), "bytes",
      (json_int_t)leak->bytes, "objects", (json_int_t)leak->objects, "age_seconds",
      known_integer(leak->age_s), "freed_at_exit", leak->was_freed_at_exit, "series",
      LIST(leak->series, point_count, integer), "stack", stack_json(leak->stack));
}

/* Takes both references. */
static json_t *appended(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) == 0) return array;
  json_decref(array);
  return NULL;
}

static json_t *heap_json(const struct xa_heap *heap, size_t limit) {
  json_t *stacks = json_array();
  for (size_t i = 0; i < XA_MIN(heap->stack_count, limit); i++) {
    stacks = appended(stacks, leak_json(&heap->stacks[i], heap->point_count));
  }
  return json_pack("{so ss? so sI so}", "process", process_json(heap->process), "advice",
                   heap->advice, "snapshots",
                   LIST(heap->points, heap->point_count, heap_point_json), "stack_count",
                   (json_int_t)heap->stack_count, "stacks", stacks);
}

json_t *xa_json_leaks(const struct xa_heaps *heaps, size_t limit) {
  json_t *array = json_array();
  for (size_t i = 0; i < heaps->count; i++) {
    array = appended(array, heap_json(&heaps->heaps[i], limit));
  }
  return json_pack("{ss? so}", "advice", heaps->advice, "heaps", array);
}

static json_t *loss_json(const void *item) {
  const struct xa_loss *loss = item;
  return json_pack("{ss sI}", "kind", loss->kind, "count", (json_int_t)loss->count);
}

static json_t *health_point_json(const void *item) {
  const struct xa_health_point *point = item;
  return merged(window_json(point->process, point->start_ns, point->end_ns),
                json_pack("{so so so}", "rss_bytes", known_integer(point->rss_bytes),
                          "agent_memory_bytes", known_integer(point->agent_memory_bytes),
                          "overhead_percent", known_real(point->overhead_percent)));
}

json_t *xa_json_health(const struct xa_health *health) {
  return json_pack(
      "{so so so so so so sI so so}", "overhead_percent", known_real(health->overhead_percent),
      "max_overhead_percent", known_real(health->max_overhead_percent), "max_agent_memory_bytes",
      known_integer(health->max_agent_memory_bytes), "functions_timed",
      known_integer(health->functions_timed), "functions_counted",
      known_integer(health->functions_counted), "functions_off",
      known_integer(health->functions_off), "missing_windows", (json_int_t)health->missing_windows,
      "losses", LIST(health->losses, health->loss_count, loss_json), "windows",
      LIST(health->windows, health->window_count, health_point_json));
}

static json_t *finding_json(const void *item) {
  const struct xa_finding *finding = item;
  return json_pack("{ss sb ss ss ss? so so}", "kind", finding->kind, "problem", finding->is_problem,
                   "headline", finding->headline, "detail", finding->detail, "function",
                   finding->function, "process", process_json(finding->process), "stack",
                   stack_json(finding->stack));
}

json_t *xa_json_findings(const struct xa_findings *findings) {
  return LIST(findings->findings, findings->count, finding_json);
}
