#include "analysis/json.h"
#include "cli/reports/pieces.h"
#include "cli/reports/report.h"
#include "cli/reports/reports.h"
#include "cli/terminal/terminal.h"

void xa_print_findings(FILE *stream, struct xa_analysis *analysis, size_t depth) {
  struct xa_findings view = xa_view_findings(analysis);
  for (size_t i = 0; i < view.count; i++) {
    const struct xa_finding *finding = &view.findings[i];
    xa_print(stream, finding->is_problem ? XA_RED : XA_PLAIN, "%s\n", finding->headline);
    if (*finding->detail) {
      fputs("  ", stream);
      xa_print_wrapped(stream, 2, 2, finding->detail);
    }
    if (finding->stack) {
      xa_print_stack(stream, finding->stack, depth);
      fputc('\n', stream);
    }
  }
  if (view.count == 0) xa_print(stream, XA_PLAIN, "Nothing was sampled.\n");
}

static void print(const struct xa_report *report) {
  xa_print_findings(stdout, report->analysis, report->limit);
}

static json_t *to_json(const struct xa_report *report) {
  struct xa_findings findings = xa_view_findings(report->analysis);
  struct xa_health health = xa_view_health(report->analysis);
  return json_pack("{so so}", "findings", xa_json_findings(&findings), "health",
                   xa_json_health(&health));
}

static int run(const struct xa_invocation *invocation) {
  return xa_report_run(
      invocation, &(struct xa_report_kind){.default_limit = 8, .print = print, .to_json = to_json});
}

const struct xa_command xa_summary_command = {
    .name = "summary",
    .operands = XA_REPORT_OPERANDS,
    .completion = XA_COMPLETE_FILE,
    .summary = "Show the main findings: leaks, stalls, the busiest functions and any losses",
    .description =
        "This is what `run` ends with. Here the rows of --limit are a stack's "
        "frames.\n" XA_REPORT_PATHS,
    .examples = "xray-agent summary profiles/\nxray-agent summary --since 1h http://127.0.0.1:8126",
    .shared_flags = xa_report_flags,
    .run = run,
};
