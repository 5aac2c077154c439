/* Writes a ledger into a window's profile. Context: the exporter's thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/calls/report/scale.h"
#include "agent/calls/tree/tree.h"
#include "agent/window/window.h"

struct xa_call_report {
  struct xa_window *window;
  int calls, wall_time, latency_samples, slow_calls; /* The sample types. */
  struct xa_scale scale;
  int64_t slow_call_threshold_ns;
  bool inline_counts_may_be_short;
};

void xa_samples_declare(struct xa_call_report *report, struct xa_window *window);
void xa_samples_add(const struct xa_call_report *report, struct xa_tree *ledger);
