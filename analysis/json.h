/* The views as JSON, for `--json` and for the web page. docs/commands.md lists the fields.
 *
 * Each returns a new reference, or NULL if memory ran out. Unknown figures are null. Unix times
 * and span ids are strings of digits, as they do not fit a double. `limit` cuts a list short. */
#pragma once

#include <jansson.h>

#include "analysis/analysis.h"
#include "analysis/views/findings.h"
#include "analysis/views/functions.h"
#include "analysis/views/health.h"
#include "analysis/views/latency.h"
#include "analysis/views/leaks.h"
#include "analysis/views/slow.h"
#include "analysis/views/stacks.h"

/* Each of these makes an object. */
json_t *xa_json_summary(const struct xa_analysis *analysis);
json_t *xa_json_functions(const struct xa_function_table *table, size_t limit);
json_t *xa_json_latency(const struct xa_latency *latency);
json_t *xa_json_leaks(const struct xa_heaps *heaps, size_t limit); /* Stacks for each process. */
json_t *xa_json_health(const struct xa_health *health);

/* {type, unit, snapshot, names: [...], parent: [...], name: [...], self: [...], total: [...]}: the
 * last four have an element for each node, and `name` indexes `names`. Node 0 is the root. */
json_t *xa_json_tree(const struct xa_stack_tree *tree);

/* Each of these makes an array. */
json_t *xa_json_callers(const struct xa_callers *callers);
json_t *xa_json_latencies(const struct xa_latencies *latencies, size_t limit);
json_t *xa_json_latency_history(const struct xa_latency_history *history);
json_t *xa_json_slow_calls(const struct xa_slow_calls *slow, size_t limit);
json_t *xa_json_findings(const struct xa_findings *findings);
