/* A part of a profile under a back end's names and within its limits.
 *
 * When the samples do not fit, the largest keep their stacks. The next keep only their leaf, under
 * a frame named XA_FOLDED_FRAME, and the smallest share that frame alone. Totals never change. */
#pragma once

#include "exporter/profile/profile.h"

#define XA_FOLDED_FRAME "[folded]"
#define XA_TRUNCATED_FRAME "[truncated]"
#define XA_KEY_FOLDED_SAMPLES "folded_samples"

enum { XA_VIEW_MOST_COLUMNS = 6, XA_VIEW_MOST_LABELS = 8, XA_VIEW_LONGEST_LABEL = 200 };

struct xa_column {
  const char *from, *type, *unit;
};

struct xa_text_label {
  char key[XA_VIEW_LONGEST_LABEL + 1], text[XA_VIEW_LONGEST_LABEL + 1];
};

struct xa_view {
  struct xa_column columns[XA_VIEW_MOST_COLUMNS]; /* Those that the profile lacks are left out. */
  const char *period_type, *period_unit;
  size_t most_samples, most_frames;
  size_t most_bytes; /* Of the pprof before compression. */

  /* Rewrites a label, given as its key and its text; false drops it. */
  bool (*relabel)(struct xa_text_label *label, int64_t number);
};

/* NULL if memory ran out. The result has no sample type if the profile has none of the view's. */
struct xa_profile *xa_view_apply(const struct xa_view *view, const struct xa_profile *profile);
