#include "cli/reports/report.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/json.h"
#include "analysis/views/units.h"
#include "base/clock.h"
#include "cli/input/input.h"
#include "cli/reports/pieces.h"
#include "cli/reports/times.h"
#include "cli/terminal/terminal.h"
#include "settings/parse.h"

const struct xa_flag xa_report_flags[] = {
    {.name = "limit", .letter = 'n', .value = "N", .help = "Show N rows; 0 shows all"},
    {.name = "label",
     .letter = 'l',
     .value = "KEY=VALUE",
     .help = "Take only the samples with this label. Repeat it for more keys, or for more values "
             "of one key",
     .repeatable = true},
    {.name = "service", .value = "NAME", .help = "Take only this service's profiles"},
    {.name = "process", .letter = 'p', .value = "ID", .help = "Take only this pid or runtime id"},
    {.name = "since",
     .value = "TIME",
     .help = "Take the windows after TIME: a while ago (10m), a local time (2026-01-31 14:05), "
             "one with a zone (2026-01-31T14:05:00Z), or @SECONDS"},
    {.name = "until", .value = "TIME", .help = "Take the windows before TIME"},
    {.name = "json", .help = "Print JSON, with all rows unless --limit is given"},
    {0},
};

static bool read_time(const struct xa_invocation *invocation, const char *flag, int64_t *unix_ns) {
  const char *text = xa_flag_value(invocation, flag);
  if (!text || xa_parse_time(text, xa_unix_ns(), unix_ns)) return true;
  xa_usage_error(invocation->command, "--%s takes a time such as 10m or 2026-01-31T14:05, not '%s'",
                 flag, text);
  return false;
}

static bool read_limit(const struct xa_invocation *invocation, size_t *limit) {
  const char *text = xa_flag_value(invocation, "limit");
  uint64_t count = xa_flag_value(invocation, "json") ? 0 : *limit;
  if (text && !xa_parse_count(text, &count)) {
    xa_usage_error(invocation->command, "--limit takes a number, not '%s'", text);
    return false;
  }
  *limit = count == 0 ? SIZE_MAX : (size_t)count;
  return true;
}

/* Cuts each flag's value, which is part of argv, in two. */
static bool read_labels(const struct xa_invocation *invocation, struct xa_label_filter *labels,
                        size_t *count) {
  for (const char *text; (text = xa_flag_value_at(invocation, "label", *count));) {
    char *equals = strchr(text, '=');
    if (!equals || equals == text) {
      xa_usage_error(invocation->command, "--label takes KEY=VALUE, not '%s'", text);
      return false;
    }
    *equals = '\0';
    labels[(*count)++] = (struct xa_label_filter){.key = text, .value = equals + 1};
  }
  return true;
}

static void warn_of_unseen_labels(const struct xa_analysis_summary *summary,
                                  const struct xa_analysis_options *options) {
  for (size_t i = 0; i < options->label_count; i++) {
    const struct xa_label_filter *filter = &options->labels[i];
    struct xa_buffer others = {0};
    bool is_seen = false;
    for (size_t j = 0; j < summary->label_count; j++) {
      const struct xa_label_value *label = summary->labels[j];
      if (strcmp(label->key, filter->key) != 0) continue;
      is_seen |= strcmp(label->value, filter->value) == 0;
      if (others.size < 200) xa_buffer_printf(&others, " '%s'", label->value);
    }
    if (!is_seen && others.size > 0) {
      xa_complain("no sample has %s=%s; its values include%s", filter->key, filter->value,
                  others.data);
    }
    xa_buffer_free(&others);
  }
}

static bool has_profiles(const struct xa_input *input) {
  struct xa_analysis_summary summary = xa_analysis_summary(input->analysis);
  if (summary.profile_count > 0) {
    warn_of_unseen_labels(&summary, input->options);
  } else if (summary.filtered_count > 0) {
    xa_complain("the filters leave out all %zu profile%s", summary.filtered_count,
                xa_plural((int64_t)summary.filtered_count));
  } else if (input->failure_count == 0) {
    xa_complain("found no profiles; if you expected some, try '" XA_PROGRAM " doctor PROGRAM'");
  }
  return summary.profile_count > 0;
}

static bool print_json(const struct xa_report *report, const struct xa_report_kind *kind) {
  json_t *object = kind->to_json(report);
  bool is_whole = json_object_set_new(object, "input", xa_json_summary(report->analysis)) == 0 &&
                  !xa_analysis_failed(report->analysis);
  if (is_whole) xa_print_json(object);
  json_decref(object);
  return is_whole;
}

static int read_and_print(struct xa_report *report, const struct xa_report_kind *kind,
                          const struct xa_analysis_options *options) {
  struct xa_input input = {.analysis = report->analysis, .options = options};
  xa_input_read(&input, report->invocation->operands);
  bool is_whole = !xa_analysis_failed(report->analysis);
  if (is_whole && (!has_profiles(&input) || (kind->check && !kind->check(report)))) {
    return XA_EXIT_FAILURE;
  }
  if (is_whole && xa_flag_value(report->invocation, "json")) {
    is_whole = print_json(report, kind);
  } else if (is_whole) {
    xa_print_scope(stdout, report->analysis);
    kind->print(report);
    is_whole = !xa_analysis_failed(report->analysis);
  }
  if (!is_whole) xa_complain("out of memory; the report is not complete");
  return is_whole && input.failure_count == 0 ? XA_EXIT_OK : XA_EXIT_FAILURE;
}

int xa_report_run(const struct xa_invocation *invocation, const struct xa_report_kind *kind) {
  if (invocation->operand_count == 0) {
    return xa_usage_error(invocation->command, "name a profile, a folder or a server's URL");
  }
  struct xa_label_filter labels[invocation->given_count + 1];
  struct xa_analysis_options options = {
      .service = xa_flag_value(invocation, "service"),
      .process = xa_flag_value(invocation, "process"),
      .labels = labels,
  };
  struct xa_report report = {.invocation = invocation, .limit = kind->default_limit};
  if (!read_limit(invocation, &report.limit) || !read_time(invocation, "since", &options.from_ns) ||
      !read_time(invocation, "until", &options.to_ns) ||
      !read_labels(invocation, labels, &options.label_count)) {
    return XA_EXIT_USAGE;
  }
  report.analysis = xa_analysis_new(&options);
  if (!report.analysis) return XA_EXIT_FAILURE;
  int status = read_and_print(&report, kind, &options);
  xa_analysis_free(report.analysis);
  return status;
}

bool xa_report_needs(const struct xa_report *report, const char *type) {
  if (xa_analysis_type(report->analysis, type)) return true;
  xa_complain("these profiles have no %s, which takes a program with sleds; try '" XA_PROGRAM
              " doctor PROGRAM'",
              type);
  return false;
}

bool xa_report_wants(const struct xa_report *report, const char *function) {
  const char *glob = xa_flag_value(report->invocation, "function");
  /* A name such as operator[] is no glob of itself. */
  return !glob || strcmp(glob, function) == 0 || fnmatch(glob, function, 0) == 0;
}
