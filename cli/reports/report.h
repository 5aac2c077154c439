/* What the report commands share: their filters, the reading, and the choice of text or JSON. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analysis/analysis.h"
#include "cli/command/command.h"

struct xa_report {
  const struct xa_invocation *invocation;
  struct xa_analysis *analysis;
  size_t limit; /* Of rows. */
};

struct xa_report_kind {
  size_t default_limit;

  /* May be NULL. Says why these profiles cannot give the report, and returns false. */
  bool (*check)(const struct xa_report *report);

  void (*print)(const struct xa_report *report);
  json_t *(*to_json)(const struct xa_report *report); /* An object. */
};

extern const struct xa_flag xa_report_flags[];

#define XA_REPORT_OPERANDS "PATH..."
#define XA_REPORT_PATHS                                                                           \
  "Each PATH is a pprof file, a folder of them, - for standard input, or the URL of `xray-agent " \
  "serve`."

int xa_report_run(const struct xa_invocation *invocation, const struct xa_report_kind *kind);

/* For `check`: complains, with the setting that gives the type, if no profile has it. */
bool xa_report_needs(const struct xa_report *report, const char *type);

/* Whether the --function flag, if there is one, takes this name. */
bool xa_report_wants(const struct xa_report *report, const char *function);
#define XA_FUNCTION_FLAG \
  {.name = "function", .letter = 'f', .value = "GLOB", .help = "Show only the functions that match"}
