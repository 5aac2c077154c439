/* What the index keeps of each profile, so that a timeline needs none of them decoded. On disk it
 * is two texts, with one line for each number: `value unit type`, and `value key`. */
#pragma once

#include "base/buffer.h"
#include "exporter/profile/profile.h"

enum { XA_MOST_TOTALS = 32, XA_MOST_READINGS = 64 };

struct xa_summary {
  struct xa_window_total {
    const char *type, *unit;
    int64_t value; /* The sum over all samples. */
  } totals[XA_MOST_TOTALS];
  size_t total_count;

  /* The comments whose value is a number: rss_bytes, overhead_percent, lost_*... */
  struct xa_reading {
    const char *key;
    double value;
  } health[XA_MOST_READINGS];
  size_t health_count;
};

/* Appends the two texts. Neither `data` is NULL afterwards, unless memory ran out. */
bool xa_summarize(const struct xa_profile *profile, struct xa_buffer *totals,
                  struct xa_buffer *health);

/* Cuts up the texts, which the summary then points into. */
void xa_summary_parse(struct xa_summary *summary, char *totals, char *health);

/* NULL if there is none. */
const struct xa_window_total *xa_summary_total(const struct xa_summary *summary, const char *type);
const struct xa_reading *xa_summary_reading(const struct xa_summary *summary, const char *key);
