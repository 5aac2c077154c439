/* Profiles with known answers, written in a line each.
 *
 *   struct xa_profile *window = xt_sketch(PID, 0);
 *   xt_put(window, "calls", "main;parse", 3, "mode=counted", "age#60");
 */
#pragma once

#include "analysis/analysis.h"
#include "tests/support/scratch.h"

#define XT_FIRST_WINDOW_NS (INT64_C(1800000000) * XA_SECOND)
#define XT_MINUTE (60 * XA_SECOND)

/* Minute number `minute` of the service "shop", with all the agent's types and no samples. */
struct xa_profile *xt_sketch(int pid, int minute);

/* The stack is written from its root. A label is "key=text" or "key#number". */
#define xt_put(profile, type, stack, ...) \
  xt_put_sample(profile, type, stack, &(struct xt_sample_parts){.value = __VA_ARGS__})
struct xt_sample_parts {
  int64_t value;
  const char *label, *label2, *label3, *label4;
};
void xt_put_sample(struct xa_profile *profile, const char *type, const char *stack,
                   const struct xt_sample_parts *parts);

void xt_put_latency(struct xa_profile *profile, const char *function, int64_t ns, int64_t count);

/* A slow call, and its place in the histogram. It starts `start_ns` into the window. */
void xt_put_slow_call(struct xa_profile *profile, const char *stack, int thread, int64_t start_ns,
                      int64_t duration_ns);

/* `age_s` is in seconds. */
void xt_put_live(struct xa_profile *profile, const char *stack, int64_t bytes, int64_t objects,
                 int64_t age_s);

/* Both free the profile. */
enum xa_analysis_outcome xt_feed(struct xa_analysis *analysis, struct xa_profile *profile);
const char *xt_save(struct xa_profile *profile, const char *folder, const char *name);
