#include <math.h>

#include "analysis/json.h"
#include "analysis/views/units.h"
#include "cli/reports/pieces.h"
#include "cli/reports/report.h"
#include "cli/reports/reports.h"
#include "cli/terminal/table.h"
#include "exporter/profile/names.h"

/* The small histogram has two bars a decade, from 10 ns to 10 s; the large one a row a doubling. */
enum { SMALL_BARS = 18, LARGE_ROWS = 64, LARGE_WIDTH = 40 };

static bool check(const struct xa_report *report) {
  return xa_report_needs(report, XA_TYPE_LATENCY_SAMPLES);
}

static struct xa_latencies latencies_of(const struct xa_report *report) {
  struct xa_latencies view = xa_view_latencies(report->analysis);
  size_t kept = 0;
  for (size_t i = 0; i < view.count; i++) {
    if (xa_report_wants(report, view.functions[i].function)) {
      view.functions[kept++] = view.functions[i];
    }
  }
  view.count = kept;
  return view;
}

/* Logarithmic, so that three calls in a million still show. */
static double height_of(double count, const struct xa_latency *latency) {
  return log1p(count) / log1p((double)latency->count);
}

static void add_small_histogram(struct xa_table *out, const struct xa_latency *latency) {
  double heights[SMALL_BARS] = {0};
  for (size_t i = 0; i < latency->bucket_count; i++) {
    double bar = 2 * log10(fmax((double)latency->buckets[i].latency_ns / 10, 1));
    heights[(size_t)fmin(bar, SMALL_BARS - 1)] += (double)latency->buckets[i].count;
  }
  for (size_t i = 0; i < SMALL_BARS; i++) heights[i] = height_of(heights[i], latency);
  struct xa_buffer bars = {0};
  xa_draw_bars(&bars, heights, SMALL_BARS);
  xa_table_add(out, bars.failed ? "" : bars.data);
  xa_buffer_free(&bars);
}

static void print_large_histogram(const struct xa_latency *latency) {
  double counts[LARGE_ROWS] = {0};
  int first = LARGE_ROWS;
  int last = 0;
  for (size_t i = 0; i < latency->bucket_count; i++) {
    last = ilogb(fmax((double)latency->buckets[i].latency_ns, 1));
    first = XA_MIN(first, last);
    counts[last] += (double)latency->buckets[i].count;
  }
  struct xa_table out = {.headings = {"FROM", "CALLS", "<(log scale)"}};
  for (int row = first; row <= last; row++) {
    struct xa_buffer bar = {0};
    for (int i = 0; i < LARGE_WIDTH * height_of(counts[row], latency); i++) {
      xa_buffer_printf(&bar, "█");
    }
    xa_table_add(&out, xa_format_duration(ldexp(1, row)).text);
    xa_table_add(&out, xa_format_count((int64_t)fmin(counts[row], 0x1p62)).text);
    xa_table_add(&out, bar.data ? bar.data : "");
    xa_buffer_free(&bar);
  }
  putchar('\n');
  xa_table_print(&out, stdout);
}

static void print(const struct xa_report *report) {
  struct xa_latencies view = latencies_of(report);
  struct xa_table out = {.headings = {"CALLS", "P50", "P90", "P99", "P99.9", "MAX",
                                      "<    1us   1ms   1s", "<FUNCTION"}};
  for (size_t i = 0; i < XA_MIN(view.count, report->limit); i++) {
    const struct xa_latency *row = &view.functions[i];
    xa_table_add(&out, xa_format_count(row->count).text);
    int64_t times_ns[] = {row->p50_ns, row->p90_ns, row->p99_ns, row->p999_ns, row->max_ns};
    for (size_t j = 0; j < XA_LENGTH(times_ns); j++) {
      xa_table_add(&out, xa_format_duration((double)times_ns[j]).text);
    }
    add_small_histogram(&out, row);
    xa_table_add(&out, row->function);
  }
  xa_table_print(&out, stdout);
  xa_print_rest(view.count, report->limit, "function");
  if (view.count == 1) print_large_histogram(view.functions);
  if (view.count == 0) {
    xa_print_wrapped(stdout, 0, 0,
                     "No timed call to show. A function that is too hot to time is only counted, "
                     "unless PROFILING_FUNCTIONS_TIMED names it.");
  }
}

static json_t *to_json(const struct xa_report *report) {
  struct xa_latencies view = latencies_of(report);
  return json_pack("{so}", "functions", xa_json_latencies(&view, report->limit));
}

static int run(const struct xa_invocation *invocation) {
  return xa_report_run(
      invocation, &(struct xa_report_kind){
                      .default_limit = 20, .check = check, .print = print, .to_json = to_json});
}

static const struct xa_flag flags[] = {XA_FUNCTION_FLAG, {0}};

const struct xa_command xa_latency_command = {
    .name = "latency",
    .operands = XA_REPORT_OPERANDS,
    .completion = XA_COMPLETE_FILE,
    .summary = "Show each timed function's percentiles and histogram",
    .description =
        "Percentiles are within 5%. Functions come in the order of the time in their "
        "calls, but those with under ten calls come last. "
        "If only one is left, its histogram is "
        "drawn in full.\n" XA_REPORT_PATHS,
    .examples =
        "xray-agent latency profiles/\n"
        "xray-agent latency --function handle_request profiles/",
    .flags = flags,
    .shared_flags = xa_report_flags,
    .run = run,
};
