/* Whatever numbers, labels and stacks a file holds, every view must be made without a fault. The
 * input's bytes choose them, which reaches further than mutating an encoded profile would. */
#include <stdlib.h>

#include "analysis/json.h"
#include "exporter/profile/names.h"

struct choices {
  const uint8_t *next, *end;
};

static const char *const types[] = {XA_TYPE_CALLS,           XA_TYPE_WALL_TIME,
                                    XA_TYPE_LATENCY_SAMPLES, XA_TYPE_SLOW_CALLS,
                                    XA_TYPE_HEAP_LIVE_SIZE,  XA_TYPE_HEAP_LIVE_SAMPLES};
static const char *const label_keys[] = {XA_LABEL_LATENCY, XA_LABEL_END_TIMESTAMP, XA_LABEL_AGE,
                                         XA_LABEL_THREAD_ID, XA_LABEL_MODE};
static const char *const comment_keys[] = {XA_KEY_RSS,      XA_KEY_PROFILE_SEQ,
                                           XA_KEY_OVERHEAD, XA_KEY_SAMPLING_DISTANCE,
                                           XA_KEY_EXITING,  "lost_stacks"};

static unsigned choose(struct choices *choices, unsigned count) {
  return choices->next < choices->end ? *choices->next++ % count : 0;
}

static int64_t choose_number(struct choices *choices) {
  static const int64_t scales[] = {1, 1000, 1000000000, -1, INT64_MAX / 255, INT64_MIN / 255};
  int64_t scale = scales[choose(choices, XA_LENGTH(scales))];
  return scale * choose(choices, 256);
}

static void add_sample(struct choices *choices, struct xa_profile *profile) {
  uint32_t locations[4];
  struct xa_label labels[3];
  int64_t values[XA_LENGTH(types)];
  struct xa_sample sample = {locations, choose(choices, 5), labels, choose(choices, 4), values};
  for (size_t i = 0; i < sample.location_count; i++) {
    locations[i] = xa_profile_add_location(profile, 0, choose(choices, 4), NULL, 0);
  }
  for (size_t i = 0; i < sample.label_count; i++) {
    labels[i] = (struct xa_label){.number = choose_number(choices)};
    labels[i].key = xa_profile_intern(profile, label_keys[choose(choices, XA_LENGTH(label_keys))]);
  }
  for (size_t i = 0; i < XA_LENGTH(types); i++) values[i] = choose_number(choices);
  xa_profile_add_sample(profile, &sample);
}

static void add_profile(struct choices *choices, struct xa_analysis *analysis) {
  struct xa_profile *profile = xa_profile_new();
  profile->time_ns = choose_number(choices);
  profile->duration_ns = choose_number(choices);
  for (size_t i = 0; i < XA_LENGTH(types); i++) xa_profile_add_type(profile, types[i], "bytes");
  for (unsigned count = choose(choices, 3); count > 0; count--) {
    const char *key = comment_keys[choose(choices, XA_LENGTH(comment_keys))];
    xa_profile_add_comment(profile, "%s=%lld", key, (long long)choose_number(choices));
  }
  for (unsigned count = choose(choices, 5); count > 0; count--) add_sample(choices, profile);
  xa_analysis_add(analysis, profile, NULL);
  xa_profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct choices choices = {bytes, bytes + size};
  struct xa_analysis *analysis = xa_analysis_new(&(struct xa_analysis_options){.focus = "0x1"});
  while (choices.next < choices.end) add_profile(&choices, analysis);

  const struct xa_sample_type *type = xa_analysis_type(analysis, NULL);
  struct xa_function_table table = xa_view_functions(analysis, type, XA_BY_TOTAL);
  struct xa_stack_tree tree = xa_view_tree(analysis, type);
  struct xa_callers callers = xa_view_callers(analysis, type, "0x1");
  struct xa_latencies latencies = xa_view_latencies(analysis);
  struct xa_latency_history history = xa_view_latency_history(analysis);
  struct xa_slow_calls slow = xa_view_slow_calls(analysis);
  struct xa_heaps heaps = xa_view_leaks(analysis);
  struct xa_health health = xa_view_health(analysis);
  struct xa_findings findings = xa_view_findings(analysis);
  json_t *all =
      json_pack("[oooooooooo]", xa_json_summary(analysis), xa_json_functions(&table, 9),
                xa_json_tree(&tree), xa_json_callers(&callers), xa_json_latencies(&latencies, 9),
                xa_json_latency_history(&history), xa_json_slow_calls(&slow, 9),
                xa_json_leaks(&heaps, 9), xa_json_health(&health), xa_json_findings(&findings));
  if (!all || xa_analysis_failed(analysis)) abort();
  json_decref(all);
  xa_analysis_free(analysis);
  return 0;
}
