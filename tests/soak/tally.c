#include "tests/soak/tally.h"

#include <err.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exporter/pprof/decode.h"
#include "exporter/profile/names.h"

#define COMMENT "comment"

static struct sum {
  char *type, *name;
  int64_t value;
} sums[4096];
static size_t sum_count;

static int64_t *find(const char *type, const char *name) {
  struct sum *sum = sums;
  for (; sum < sums + sum_count; sum++) {
    if (strcmp(sum->name, name) == 0 && strcmp(sum->type, type) == 0) return &sum->value;
  }
  if (++sum_count > XA_LENGTH(sums)) errx(EXIT_FAILURE, "too many function names");
  *sum = (struct sum){strdup(type), strdup(name), 0};
  return &sum->value;
}

static const char *leaf_name(const struct xa_profile *profile, const struct xa_sample *sample) {
  if (!sample->location_count) return "";
  const struct xa_location *leaf = &profile->locations[sample->locations[0] - 1];
  if (!leaf->line_count) return "";
  uint32_t function = profile->lines[leaf->first_line].function;
  return xa_profile_text(profile, profile->functions[function - 1].name);
}

static void add_type(const struct xa_profile *profile, const char *type) {
  int column = xa_profile_find_type(profile, type);
  for (size_t i = 0; column >= 0 && i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    if (sample.values[column]) *find(type, leaf_name(profile, &sample)) += sample.values[column];
  }
}

static void add_losses(const struct xa_profile *profile) {
  for (size_t i = 0; i < profile->comment_count; i++) {
    const char *comment = xa_profile_text(profile, profile->comments[i]);
    if (strncmp(comment, XA_KEY_LOST_PREFIX, strlen(XA_KEY_LOST_PREFIX)) != 0) continue;
    char key[64];
    (void)snprintf(key, sizeof key, "%.*s", (int)strcspn(comment, "="), comment);
    *find(COMMENT, key) += strtoll(comment + strlen(key) + 1, NULL, 10);
  }
}

static int64_t number(const struct xa_profile *profile, const char *key) {
  const char *value = xa_profile_find_comment(profile, key);
  return value ? strtoll(value, NULL, 10) : 0;
}

static void add_profile(struct tally *tally, const struct xa_profile *profile) {
  add_type(profile, XA_TYPE_CALLS);
  add_type(profile, XA_TYPE_ALLOC_SAMPLES);
  if (number(profile, XA_KEY_PROCESS_ID) != tally->host) {
    tally->windows_of_children++;
    return;
  }
  tally->windows++;
  tally->longest_window_ns = XA_MAX(tally->longest_window_ns, profile->duration_ns);
  tally->agent_memory = number(profile, XA_KEY_AGENT_MEMORY);
  add_losses(profile);
  if (number(profile, XA_KEY_EXITING)) add_type(profile, XA_TYPE_HEAP_LIVE_SAMPLES);
}

void tally_folder(struct tally *tally, const char *folder) {
  char pattern[PATH_MAX];
  (void)snprintf(pattern, sizeof pattern, "%s/*.pb.gz", folder);
  glob_t files = {0};
  glob(pattern, 0, NULL, &files);
  for (size_t i = 0; i < files.gl_pathc; i++) {
    struct xa_pprof_error error;
    struct xa_profile *profile = xa_pprof_read_file(files.gl_pathv[i], &error);
    if (!profile) errx(EXIT_FAILURE, "%s: %s", files.gl_pathv[i], error.text);
    add_profile(tally, profile);
    xa_profile_free(profile);
    unlink(files.gl_pathv[i]);
  }
  globfree(&files);
}

int64_t tally_sum(const char *type, const char *function) {
  return *find(type, function);
}

void tally_print_losses(void) {
  for (const struct sum *sum = sums; sum < sums + sum_count; sum++) {
    if (sum->value && strcmp(sum->type, COMMENT) == 0) {
      printf("      %s: %" PRId64 "\n", sum->name, sum->value);
    }
  }
}
