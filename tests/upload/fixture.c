#include "tests/upload/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_STACK = 2000, MOST_LABELS = 16 };

static const char *const types[][2] = {
    {XA_TYPE_CALLS, "count"},
    {XA_TYPE_WALL_TIME, "nanoseconds"},
    {XA_TYPE_LATENCY_SAMPLES, "count"},
    {XA_TYPE_SLOW_CALLS, "nanoseconds"},
    {XA_TYPE_CPU_SAMPLES, "count"},
    {XA_TYPE_CPU_TIME, "nanoseconds"},
    {XA_TYPE_ALLOC_SAMPLES, "count"},
    {XA_TYPE_ALLOC_SIZE, "bytes"},
    {XA_TYPE_HEAP_LIVE_SAMPLES, "count"},
    {XA_TYPE_HEAP_LIVE_SIZE, "bytes"},
};

struct fixture fixture;

static void keep_line(const char *line, size_t size) {
  fixture.log = xt_format("%s%.*s", fixture.log, (int)size, line);
}

void start_uploader_with(const char *const *environment) {
  xa_uploader_free(fixture.uploader);
  xa_settings_free(&fixture.settings);
  fixture = (struct fixture){.log = ""};
  xa_log_set_sink(keep_line);
  cr_assert(xa_settings_load(&fixture.settings, (char *const *)environment));
  fixture.uploader = xa_uploader_new(&fixture.settings, NULL);
  cr_assert_str_empty(fixture.log, "%s",
                      fixture.log); /* Or it might send to the default address. */
}

struct xa_profile *empty_profile(void) {
  struct xa_profile *profile = xa_profile_new();
  profile->time_ns = xa_unix_ns();
  profile->duration_ns = 60 * XA_SECOND;
  for (size_t i = 0; i < XA_LENGTH(types); i++)
    xa_profile_add_type(profile, types[i][0], types[i][1]);
  xa_profile_add_mapping(profile,
                         &(struct xa_mapping){.limit = UINT64_MAX,
                                              .filename = xa_profile_intern(profile, "/bin/shop"),
                                              .has_functions = true});
  xa_profile_add_comment(profile, XA_KEY_RUNTIME_ID "=" FIXTURE_RUNTIME_ID);
  xa_profile_add_comment(profile, XA_KEY_PROCESS_ID "=77");
  xa_profile_add_comment(profile, XA_KEY_PROFILE_SEQ "=%d", fixture.submitted++);
  return profile;
}

static uint32_t add_frame(struct xa_profile *profile, const char *name) {
  struct xa_function function = {.name = xa_profile_intern(profile, name)};
  struct xa_line line = {.function = xa_profile_add_function(profile, &function), .line = 1};
  return xa_profile_add_location(profile, 1, (UINT64_C(1) << 63) + line.function, &line, 1);
}

static struct xa_label make_label(struct xa_profile *profile, const char *text) {
  const char *mark = strpbrk(text, "=#");
  struct xa_label label = {
      .key = xa_profile_intern(profile, xt_format("%.*s", (int)(mark - text), text))};
  if (*mark == '=') label.text = xa_profile_intern(profile, mark + 1);
  if (*mark == '#') label.number = strtoll(mark + 1, NULL, 10);
  return label;
}

void add_sample(struct xa_profile *profile, const char *type, int64_t value, const char *stack,
                const char *const *labels) {
  uint32_t frames[DEEPEST_STACK];
  struct xa_label made[MOST_LABELS];
  int64_t values[XA_LENGTH(types)] = {0};
  values[xa_profile_find_type(profile, type)] = value;
  struct xa_sample sample = {.locations = frames + DEEPEST_STACK, .labels = made, .values = values};
  for (char *rest = xt_format("%s", stack); rest; sample.locations--) {
    frames[DEEPEST_STACK - ++sample.location_count] = add_frame(profile, strsep(&rest, ";"));
  }
  for (; labels && *labels; labels++) made[sample.label_count++] = make_label(profile, *labels);
  cr_assert(xa_profile_add_sample(profile, &sample));
}

void submit(struct xa_profile *profile) {
  xa_uploader_submit(fixture.uploader, profile);
  xa_profile_free(profile);
}

void submit_one(void) {
  struct xa_profile *profile = empty_profile();
  add_sample(profile, XA_TYPE_CALLS, 1, "main;work", NULL);
  submit(profile);
}

bool pump_once(void) {
  return xa_uploader_pump(fixture.uploader) == XA_NEVER;
}

size_t warning_count(void) {
  return xt_count(fixture.log, "warning: ");
}
