#include "analysis/testing/sketch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

static const char *const types[][2] = {
    {XA_TYPE_CALLS, "count"},
    {XA_TYPE_WALL_TIME, "nanoseconds"},
    {XA_TYPE_LATENCY_SAMPLES, "count"},
    {XA_TYPE_SLOW_CALLS, "nanoseconds"},
    {XA_TYPE_HEAP_LIVE_SAMPLES, "count"},
    {XA_TYPE_HEAP_LIVE_SIZE, "bytes"},
};

struct xa_profile *xt_sketch(int pid, int minute) {
  struct xa_profile *profile = xa_profile_new();
  cr_assert(profile);
  profile->time_ns = XT_FIRST_WINDOW_NS + minute * XT_MINUTE;
  profile->duration_ns = XT_MINUTE;
  for (size_t i = 0; i < XA_LENGTH(types); i++)
    xa_profile_add_type(profile, types[i][0], types[i][1]);
  profile->default_sample_type = xa_profile_intern(profile, XA_TYPE_WALL_TIME);
  xa_profile_add_comment(profile, XA_KEY_SERVICE "=shop");
  xa_profile_add_comment(profile, XA_KEY_PROCESS_ID "=%d", pid);
  xa_profile_add_comment(profile, XA_KEY_RUNTIME_ID "=run-%d", pid);
  xa_profile_add_comment(profile, XA_KEY_PROFILE_SEQ "=%d", minute);
  return profile;
}

static struct xa_label parse_label(struct xa_profile *profile, const char *text) {
  size_t length = strcspn(text, "=#");
  char key[64];
  snprintf(key, sizeof key, "%.*s", (int)length, text);
  struct xa_label label = {.key = xa_profile_intern(profile, key)};
  if (text[length] == '=') {
    label.text = xa_profile_intern(profile, text + length + 1);
  } else {
    label.number = strtoll(text + length + 1, NULL, 10);
  }
  return label;
}

void xt_put_sample(struct xa_profile *profile, const char *type, const char *stack,
                   const struct xt_sample_parts *parts) {
  uint32_t locations[64];
  size_t depth = xt_count(stack, ";") + 1;
  char names[1024];
  snprintf(names, sizeof names, "%s", stack);
  char *rest = names;
  for (size_t i = depth; i-- > 0;) {
    struct xa_function function = {.name = xa_profile_intern(profile, strsep(&rest, ";"))};
    struct xa_line line = {.function = xa_profile_add_function(profile, &function)};
    locations[i] = xa_profile_add_location(profile, 0, 0, &line, 1);
  }
  const char *texts[] = {parts->label, parts->label2, parts->label3, parts->label4};
  struct xa_label labels[XA_LENGTH(texts)];
  size_t count = 0;
  for (; count < XA_LENGTH(texts) && texts[count]; count++) {
    labels[count] = parse_label(profile, texts[count]);
  }
  int64_t values[XA_LENGTH(types)] = {0};
  values[xa_profile_find_type(profile, type)] = parts->value;
  cr_assert(
      xa_profile_add_sample(profile, &(struct xa_sample){locations, depth, labels, count, values}));
}

void xt_put_latency(struct xa_profile *profile, const char *function, int64_t ns, int64_t count) {
  xt_put(profile, XA_TYPE_LATENCY_SAMPLES, function, count, xt_format("latency#%" PRId64, ns));
}

void xt_put_slow_call(struct xa_profile *profile, const char *stack, int thread, int64_t start_ns,
                      int64_t duration_ns) {
  xt_put(profile, XA_TYPE_SLOW_CALLS, stack, duration_ns, xt_format("thread id#%d", thread),
         xt_format("end_timestamp_ns#%" PRId64, profile->time_ns + start_ns + duration_ns),
         "thread name=worker", "span id#77");
  const char *leaf = strrchr(stack, ';');
  xt_put_latency(profile, leaf ? leaf + 1 : stack, duration_ns, 1);
}

void xt_put_live(struct xa_profile *profile, const char *stack, int64_t bytes, int64_t objects,
                 int64_t age_s) {
  char age[32];
  snprintf(age, sizeof age, "age#%" PRId64, age_s);
  xt_put(profile, XA_TYPE_HEAP_LIVE_SIZE, stack, bytes, age);
  xt_put(profile, XA_TYPE_HEAP_LIVE_SAMPLES, stack, objects, age);
}

enum xa_analysis_outcome xt_feed(struct xa_analysis *analysis, struct xa_profile *profile) {
  enum xa_analysis_outcome outcome = xa_analysis_add(analysis, profile, NULL);
  xa_profile_free(profile);
  return outcome;
}

const char *xt_save(struct xa_profile *profile, const char *folder, const char *name) {
  struct xa_buffer bytes = {0};
  const char *path = xt_format("%s/%s", folder, name);
  FILE *file = fopen(path, "wb");
  cr_assert(file && xa_pprof_encode(profile, &bytes));
  cr_assert(fwrite(bytes.data, bytes.size, 1, file) == 1 && fclose(file) == 0);
  xa_buffer_free(&bytes);
  xa_profile_free(profile);
  return path;
}
