#include "agent/calls/report/samples.h"

#include "agent/calls/record/recorder.h"
#include "exporter/profile/names.h"

enum { MOST_LABELS = 5, LATENCY_PRECISION_BITS = 7 };

/* A sample while it is put together. */
struct draft {
  const struct xa_call_report *report;
  struct xa_window_sample sample;
  struct xa_window_label labels[MOST_LABELS];
  uint32_t locations[XA_DEEPEST_CALLS + 1];
};

void xa_samples_declare(struct xa_call_report *report, struct xa_window *window) {
  report->window = window;
  report->calls = xa_window_declare(window, XA_TYPE_CALLS, "count");
  report->wall_time = xa_window_declare(window, XA_TYPE_WALL_TIME, "nanoseconds");
  report->latency_samples = xa_window_declare(window, XA_TYPE_LATENCY_SAMPLES, "count");
  report->slow_calls = xa_window_declare(window, XA_TYPE_SLOW_CALLS, "nanoseconds");
}

static void begin(struct draft *draft) {
  draft->sample = (struct xa_window_sample){.locations = draft->locations, .labels = draft->labels};
}

static void add_text(struct draft *draft, const char *key, const char *text) {
  draft->labels[draft->sample.label_count++] = (struct xa_window_label){.key = key, .text = text};
}

static void add_number(struct draft *draft, const char *key, int64_t number, const char *unit) {
  if (number == 0) return; /* pprof cannot tell it from no label. */
  draft->labels[draft->sample.label_count++] =
      (struct xa_window_label){.key = key, .number = number, .unit = unit};
}

/* The entry's `note` remembers its location. */
static void add_frame(struct draft *draft, struct xa_entry *entry) {
  struct xa_window *window = draft->report->window;
  if (!entry->note) {
    entry->note = XA_KEY_KIND(entry->key) == XA_ENTRY_UNPLACED
                      ? xa_window_marker(window, "[truncated]")
                      : xa_window_function(window, xa_function(XA_KEY_FUNCTION(entry->key))->frame);
  }
  draft->locations[draft->sample.location_count++] = entry->note;
}

/* Adds the frames, the labels and the thread's name, from `node` up to the root. */
static void add_context(struct draft *draft, struct xa_node *node) {
  for (; node->entry.parent; node = node->entry.parent) {
    enum xa_entry_kind kind = XA_KEY_KIND(node->entry.key);
    if (kind == XA_ENTRY_THREAD_NAME) {
      add_text(draft, XA_LABEL_THREAD_NAME, ((struct xa_named_node *)node)->name);
    } else if (kind == XA_ENTRY_LABELS) {
      draft->sample.user_labels = (xa_label_set)XA_KEY_VALUE(node->entry.key);
    } else if (draft->sample.location_count < XA_LENGTH(draft->locations)) {
      add_frame(draft, &node->entry);
    }
  }
}

/* NULL for a timed call whose count is exact. */
static const char *mode_of(const struct xa_call_report *report, xa_key key) {
  enum xa_entry_kind kind = XA_KEY_KIND(key);
  if (kind == XA_ENTRY_UNPLACED) return NULL;
  const struct xa_host_function *function = xa_function(XA_KEY_FUNCTION(key));
  if (kind == XA_ENTRY_FUNCTION) {
    /* Had it thrown and been called again, the second call would have passed for its loop. */
    return function->may_leave_unseen && XA_PEEK(function->has_looped) ? XA_MODE_ESTIMATED : NULL;
  }
  bool may_be_short = function->may_leave_unseen ||
                      (kind == XA_ENTRY_COUNTED_INLINE && report->inline_counts_may_be_short);
  return may_be_short ? XA_MODE_ESTIMATED : XA_MODE_COUNTED;
}

static void add_node(struct draft *draft, struct xa_node *node) {
  const struct xa_call_report *report = draft->report;
  if (XA_PEEK(node->calls) == 0 && XA_PEEK(node->ticks) == 0) return;
  begin(draft);
  add_context(draft, node);
  const char *mode = mode_of(report, node->entry.key);
  if (mode) add_text(draft, XA_LABEL_MODE, mode);
  draft->sample.values[report->calls] = (int64_t)XA_PEEK(node->calls);
  draft->sample.values[report->wall_time] = xa_scale_ns(&report->scale, XA_PEEK(node->ticks));
  xa_window_add(report->window, &draft->sample);
}

/* The measured rate differs a little from window to window. Rounding, by under 0.8%, gives a bucket
 * the same label in each. */
static int64_t rounded_latency(int64_t ns) {
  if (ns < 1 << LATENCY_PRECISION_BITS) return XA_MAX(ns, 1);
  int spare_bits = 64 - __builtin_clzll((uint64_t)ns) - LATENCY_PRECISION_BITS;
  return ((ns >> (spare_bits - 1)) + 1) >> 1 << spare_bits;
}

static void add_latencies(struct draft *draft, struct xa_latencies *row) {
  const struct xa_call_report *report = draft->report;
  for (uint32_t i = 0; i < XA_LATENCY_ROW; i++) {
    if (row->totals[i] == 0) continue;
    begin(draft);
    add_frame(draft, &row->entry);
    add_context(draft, row->entry.parent);
    int64_t ns = xa_scale_ns(&report->scale, xa_latency_of(row->entry.key, i));
    add_number(draft, XA_LABEL_LATENCY, rounded_latency(ns), "nanoseconds");
    draft->sample.values[report->latency_samples] = (int64_t)row->totals[i];
    xa_window_add(report->window, &draft->sample);
  }
}

static void add_slow_call(struct draft *draft, struct xa_entry *entry,
                          const struct xa_slow_call *call) {
  const struct xa_call_report *report = draft->report;
  int64_t ns = xa_scale_ns(&report->scale, XA_PEEK(call->ticks));
  if (ns == 0 || ns < report->slow_call_threshold_ns) return;
  begin(draft);
  add_frame(draft, entry);
  add_context(draft, XA_PEEK(call->caller));
  add_number(draft, XA_LABEL_END_TIMESTAMP, xa_scale_unix_ns(&report->scale, XA_PEEK(call->end)),
             NULL);
  add_number(draft, XA_LABEL_THREAD_ID, call->thread_id, NULL);
  add_number(draft, XA_LABEL_SPAN_ID, (int64_t)XA_PEEK(call->span_id), NULL);
  add_number(draft, XA_LABEL_ROOT_SPAN_ID, (int64_t)XA_PEEK(call->root_span_id), NULL);
  draft->sample.values[report->slow_calls] = ns;
  xa_window_add(report->window, &draft->sample);
}

static void add_entry(struct xa_entry *entry, void *draft) {
  switch (XA_KEY_KIND(entry->key)) {
    case XA_ENTRY_FUNCTION:
    case XA_ENTRY_UNPLACED:
    case XA_ENTRY_COUNTED:
    case XA_ENTRY_COUNTED_INLINE:
      add_node(draft, (struct xa_node *)entry);
      break;
    case XA_ENTRY_LATENCIES:
      add_latencies(draft, (struct xa_latencies *)entry);
      break;
    case XA_ENTRY_SLOW_CALLS:
      for (size_t i = 0; i < XA_SLOW_CALLS_KEPT; i++) {
        add_slow_call(draft, entry, &((struct xa_slow_calls *)entry)->calls[i]);
      }
      break;
    default:
      break;
  }
}

void xa_samples_add(const struct xa_call_report *report, struct xa_tree *ledger) {
  struct draft draft = {.report = report};
  xa_tree_walk(ledger, add_entry, &draft);
}
