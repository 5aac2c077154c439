#include <inttypes.h>

#include "analysis/json.h"
#include "analysis/views/units.h"
#include "cli/reports/pieces.h"
#include "cli/reports/report.h"
#include "cli/reports/reports.h"
#include "cli/reports/times.h"
#include "cli/terminal/table.h"
#include "exporter/profile/names.h"

enum { STACK_DEPTH = 32 };

static bool check(const struct xa_report *report) {
  return xa_report_needs(report, XA_TYPE_SLOW_CALLS);
}

static bool is_wanted(const struct xa_report *report, const struct xa_slow_function *function) {
  for (size_t i = 0; i < function->call_count; i++) {
    const struct xa_stack *stack = function->calls[i].stack;
    for (size_t j = 0; j < stack->depth; j++) {
      if (xa_report_wants(report, stack->frames[j]->function)) return true;
    }
  }
  return false;
}

static struct xa_slow_calls slow_calls_of(const struct xa_report *report) {
  struct xa_slow_calls view = xa_view_slow_calls(report->analysis);
  size_t kept = 0;
  for (size_t i = 0; i < view.count; i++) {
    if (is_wanted(report, &view.functions[i])) view.functions[kept++] = view.functions[i];
  }
  view.count = kept;
  return view;
}

static void print_usual(const struct xa_latency *latency) {
  xa_print(stdout, XA_PLAIN, "usually takes %s (p99 %s, %s call%s).\n",
           xa_format_duration((double)latency->p50_ns).text,
           xa_format_duration((double)latency->p99_ns).text, xa_format_count(latency->count).text,
           xa_plural(latency->count));
}

static void print_calls(const struct xa_slow_function *function, bool name_process) {
  struct xa_table out = {.headings = {"TOOK", "<ENDED", "<PROCESS", "<THREAD", "<SPAN", "<LABELS"}};
  for (size_t i = 0; i < function->call_count; i++) {
    const struct xa_slow_call *call = &function->calls[i];
    char text[128];
    snprintf(text, sizeof text, "   %s", xa_format_duration((double)call->duration_ns).text);
    xa_table_add(&out, text);
    snprintf(text, sizeof text, "%.10s %s", xa_format_date(call->end_ns).text,
             xa_format_clock(call->end_ns).text);
    xa_table_add(&out, call->end_ns ? text : "");
    xa_table_add(&out, name_process ? call->process->name : "");
    snprintf(text, sizeof text, "%.64s%s%" PRId64, call->thread_name, *call->thread_name ? " " : "",
             call->thread_id);
    xa_table_add(&out, text);
    xa_table_add(&out, call->span_id);
    xa_table_add(&out, call->labels);
  }
  xa_table_print(&out, stdout);
}

static void print_function(const struct xa_slow_function *function, size_t rank,
                           bool name_process) {
  const struct xa_slow_call *example = function->example;
  xa_print(stdout, function->is_stall ? XA_RED : XA_BOLD, "%zu. %s", rank,
           function->latency.function);
  xa_print(stdout, XA_PLAIN, ": %s, %s slow call%s seen\n",
           function->is_stall ? "stall" : "slow as usual",
           xa_format_count(function->blamed_count).text, xa_plural(function->blamed_count));
  if (example->victim.function && example->victim.function != function->latency.function) {
    xa_print(stdout, XA_PLAIN, "   It held up %s, which ", example->victim.function);
    print_usual(&example->victim);
  } else if (function->latency.count > 0) {
    xa_print(stdout, XA_PLAIN, "   It ");
    print_usual(&function->latency);
  }
  print_calls(function, name_process);
  xa_print(stdout, XA_DIM, "   Stack of the %s call:\n",
           xa_format_duration((double)example->duration_ns).text);
  xa_print_stack(stdout, example->stack, STACK_DEPTH);
}

static void print(const struct xa_report *report) {
  struct xa_slow_calls view = slow_calls_of(report);
  bool name_process = xa_analysis_summary(report->analysis).process_count > 1;
  for (size_t i = 0; i < XA_MIN(view.count, report->limit); i++) {
    if (i > 0) putchar('\n');
    print_function(&view.functions[i], i + 1, name_process);
  }
  xa_print_rest(view.count, report->limit, "function");
  if (view.count == 0) {
    xa_print(stdout, XA_PLAIN,
             "No slow call to show. PROFILING_SLOW_CALL_THRESHOLD sets what counts as slow.\n");
  }
}

static json_t *to_json(const struct xa_report *report) {
  struct xa_slow_calls view = slow_calls_of(report);
  return json_pack("{so}", "functions", xa_json_slow_calls(&view, report->limit));
}

static int run(const struct xa_invocation *invocation) {
  return xa_report_run(invocation,
                       &(struct xa_report_kind){
                           .default_limit = 5, .check = check, .print = print, .to_json = to_json});
}

static const struct xa_flag flags[] = {
    {.name = "function",
     .letter = 'f',
     .value = "GLOB",
     .help = "Show only what was slow in or under a function that matches"},
    {0},
};

const struct xa_command xa_slow_command = {
    .name = "slow",
    .operands = XA_REPORT_OPERANDS,
    .completion = XA_COMPLETE_FILE,
    .summary = "Show the worst calls, blamed on the innermost slow function",
    .description =
        "Stalls come first: calls that took, or made a caller take, five times as long as usual. "
        "Functions that are always slow, such as a poll loop, follow. Within each kind, the sum of "
        "a function's worst five calls decides.\n" XA_REPORT_PATHS,
    .examples = "xray-agent slow profiles/\nxray-agent slow --function handle_request profiles/",
    .flags = flags,
    .shared_flags = xa_report_flags,
    .run = run,
};
