/* What the host said about a thread through xray_agent.h: its labels and its span. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

/* Names one combination of labels for the life of the process. 0 is no labels. */
typedef uint16_t xa_label_set;

struct xa_thread_context {
  uint64_t span_id, root_span_id; /* 0 when unset. */
  xa_label_set labels;
};

/* Features read this on the thread itself, from any context. */
extern XA_HIDDEN XA_THREAD_LOCAL struct xa_thread_context xa_thread_context;
