/* The commands that report on profiles. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"
#include "cli/command/command.h"

extern const struct xa_command xa_summary_command;
extern const struct xa_command xa_top_command;
extern const struct xa_command xa_latency_command;
extern const struct xa_command xa_slow_command;
extern const struct xa_command xa_leaks_command;

/* The body of `summary`, with at most `depth` frames of each stack. */
void xa_print_findings(FILE *stream, struct xa_analysis *analysis, size_t depth);
