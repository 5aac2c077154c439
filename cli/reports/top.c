#include <string.h>

#include "analysis/json.h"
#include "analysis/views/units.h"
#include "cli/reports/pieces.h"
#include "cli/reports/report.h"
#include "cli/reports/reports.h"
#include "cli/terminal/table.h"

static const char *const order_names[] = {
    [XA_BY_SELF] = "self",
    [XA_BY_TOTAL] = "total",
    [XA_BY_CALLS] = "calls",
};

/* -1 if --sort names none. */
static int order_of(const struct xa_invocation *invocation) {
  const char *name = xa_flag_value(invocation, "sort");
  for (size_t i = 0; i < XA_LENGTH(order_names); i++) {
    if (!name || strcmp(name, order_names[i]) == 0) return (int)i;
  }
  return -1;
}

static const struct xa_sample_type *type_of(const struct xa_report *report) {
  return xa_analysis_type(report->analysis, xa_flag_value(report->invocation, "type"));
}

static bool check(const struct xa_report *report) {
  if (type_of(report)) return true;
  struct xa_analysis_summary summary = xa_analysis_summary(report->analysis);
  struct xa_buffer names = {0};
  for (size_t i = 0; i < summary.type_count; i++) {
    xa_buffer_printf(&names, "%s%s", i ? ", " : "", summary.types[i]->name);
  }
  const char *wanted = xa_flag_value(report->invocation, "type");
  xa_complain("these profiles have no %s; they have %s", wanted ? wanted : "sample type",
              names.data ? names.data : "none");
  xa_buffer_free(&names);
  return false;
}

static struct xa_function_table table_of(const struct xa_report *report) {
  struct xa_function_table table = xa_view_functions(
      report->analysis, type_of(report), (enum xa_function_order)order_of(report->invocation));
  size_t kept = 0;
  for (size_t i = 0; i < table.count; i++) {
    if (xa_report_wants(report, table.functions[i].function)) {
      table.functions[kept++] = table.functions[i];
    }
  }
  table.count = kept;
  return table;
}

static void add_value(struct xa_table *out, const struct xa_function_table *table, int64_t value,
                      bool is_known) {
  char share[32] = "";
  if (is_known && table->total > 0) {
    snprintf(share, sizeof share, "%.1f%%", 100 * (double)value / (double)table->total);
  }
  xa_table_add(out, is_known ? xa_format_value(value, table->type->unit).text : "-");
  xa_table_add(out, share);
}

static void add_row(struct xa_table *out, const struct xa_function_table *table,
                    const struct xa_function_summary *row) {
  /* A function that is never timed has no wall time of its own, which is not to say none. */
  bool is_known = row->total != 0 || row->timed_calls > 0;
  add_value(out, table, row->self, is_known);
  add_value(out, table, row->total, is_known);
  xa_table_add(out, row->mode == XA_CALLS_UNKNOWN ? "" : xa_format_count(row->calls).text);
  xa_table_add(out, row->per_call_ns < 0 ? "" : xa_format_duration((double)row->per_call_ns).text);
  xa_table_add(out, xa_call_mode_name(row->mode));
  xa_table_add(out, row->function);
}

static void print_notes(const struct xa_function_table *table, size_t limit) {
  static const char *const notes[] = {
      [XA_CALLS_COUNTED] = "counted: too hot to time, so its wall time is in its caller's",
      [XA_CALLS_MIXED] = "mixed: partly timed and partly counted; wall times cover the timed calls",
      [XA_CALLS_ESTIMATED] = "estimated: there may have been more calls",
  };
  bool is_used[XA_LENGTH(notes)] = {0};
  for (size_t i = 0; i < XA_MIN(table->count, limit); i++) is_used[table->functions[i].mode] = true;
  for (size_t i = 0; i < XA_LENGTH(notes); i++) {
    if (is_used[i] && notes[i]) xa_print(stdout, XA_DIM, "%s\n", notes[i]);
  }
}

static void print(const struct xa_report *report) {
  struct xa_function_table table = table_of(report);
  xa_print(stdout, XA_PLAIN, "%s: %s%s\n", table.type->name,
           xa_format_value(table.total, table.type->unit).text,
           table.type->is_snapshot ? " in the last snapshot of each process" : " in all");
  struct xa_table out = {
      .headings = {"SELF", "%", "TOTAL", "%", "CALLS", "PER CALL", "<MODE", "<FUNCTION"}};
  for (size_t i = 0; i < XA_MIN(table.count, report->limit); i++) {
    add_row(&out, &table, &table.functions[i]);
  }
  xa_table_print(&out, stdout);
  if (table.count == 0) xa_print(stdout, XA_PLAIN, "No function to show.\n");
  xa_print_rest(table.count, report->limit, "function");
  print_notes(&table, report->limit);
}

static json_t *to_json(const struct xa_report *report) {
  struct xa_function_table table = table_of(report);
  return xa_json_functions(&table, report->limit);
}

static int run(const struct xa_invocation *invocation) {
  if (order_of(invocation) < 0) {
    return xa_usage_error(invocation->command, "--sort takes self, total or calls, not '%s'",
                          xa_flag_value(invocation, "sort"));
  }
  return xa_report_run(
      invocation, &(struct xa_report_kind){
                      .default_limit = 20, .check = check, .print = print, .to_json = to_json});
}

static const struct xa_flag flags[] = {
    {.name = "type",
     .letter = 't',
     .value = "TYPE",
     .help = "The sample type, such as wall-time, cpu-time, alloc-size or heap-live-size; by "
             "default the profiles' own"},
    {.name = "sort", .letter = 's', .value = "KEY", .help = "self (the default), total or calls"},
    XA_FUNCTION_FLAG,
    {0},
};

const struct xa_command xa_top_command = {
    .name = "top",
    .operands = XA_REPORT_OPERANDS,
    .completion = XA_COMPLETE_FILE,
    .summary = "Rank functions by time, calls or memory",
    .description =
        "SELF is a function's own share, and TOTAL includes what it calls. CALLS is exact. PER "
        "CALL "
        "is the total wall time over the timed calls. Windows are summed, except for the live "
        "heap, which is each process's last snapshot.\n" XA_REPORT_PATHS,
    .examples =
        "xray-agent top profiles/\n"
        "xray-agent top --type cpu-time --label endpoint=/search profiles/",
    .flags = flags,
    .shared_flags = xa_report_flags,
    .run = run,
};
