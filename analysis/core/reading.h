/* One profile on its way into the analysis. */
#pragma once

#include "analysis/core/state.h"

struct xa_reading {
  struct xa_analysis *analysis;
  const struct xa_profile *profile;
  struct xa_process_row *process;
  struct xa_window_row *window;

  struct xa_arena scratch; /* Freed with the reading. */

  /* By sample: its stack, or NULL if the label filter left it out. */
  const struct xa_stack **stacks;
};

/* The steps, in their order. Each stops early if memory runs out. */
enum xa_analysis_outcome xa_read_window(struct xa_reading *reading,
                                        const struct xa_profile_origin *origin);
void xa_read_stacks(struct xa_reading *reading);
void xa_read_values(struct xa_reading *reading);
void xa_read_calls(struct xa_reading *reading);
void xa_read_slow_calls(struct xa_reading *reading);
void xa_read_heap(struct xa_reading *reading);

/* The label's value, or the fallback if the sample has none. */
int64_t xa_label_number(const struct xa_profile *profile, const struct xa_sample *sample,
                        const char *key, int64_t fallback);

/* The comment's value as a count, or -1. */
int64_t xa_comment_number(const struct xa_profile *profile, const char *key);

/* A label of either kind as text. `digits` holds it if it is a number. */
struct xa_digits {
  char text[24];
};
const char *xa_label_as_text(const struct xa_profile *profile, const struct xa_label *label,
                             struct xa_digits *digits);
