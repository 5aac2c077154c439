#include "tests/support/profiles.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "exporter/pprof/decode.h"
#include "exporter/profile/names.h"

/* Keeps the windows in order of time. */
static void insert(struct xt_profiles *profiles, struct xa_profile *profile) {
  struct xa_profile **windows = xt_alloc((profiles->count + 1) * sizeof(struct xa_profile *));
  size_t at = 0;
  for (; at < profiles->count && profiles->windows[at]->time_ns <= profile->time_ns; at++) {
    windows[at] = profiles->windows[at];
  }
  windows[at] = profile;
  for (; at < profiles->count; at++) windows[at + 1] = profiles->windows[at];
  profiles->windows = windows;
  profiles->count++;
}

void xt_profiles_add(struct xt_profiles *profiles, const void *bytes, size_t size) {
  struct xa_pprof_error error;
  struct xa_profile *profile = xa_pprof_decode(bytes, size, &error);
  cr_assert(profile, "not a valid profile: %s", error.text);
  insert(profiles, profile);
}

static glob_t list_files(const char *directory) {
  cr_assert(directory, "the run has no PROFILING_OUTPUT_DIR");
  glob_t files = {0};
  int result = glob(xt_format("%s/*.pb.gz", directory), 0, NULL, &files);
  if (result != 0 && result != GLOB_NOMATCH) cr_assert_fail("cannot list %s", directory);
  return files;
}

static size_t count_files(const char *directory) {
  glob_t files = list_files(directory);
  size_t count = files.gl_pathc;
  globfree(&files);
  return count;
}

struct xt_profiles *xt_profiles_in(const char *directory) {
  struct xt_profiles *profiles = xt_alloc(sizeof *profiles);
  glob_t files = list_files(directory);
  for (size_t i = 0; i < files.gl_pathc; i++) {
    size_t size = 0;
    const char *bytes = xt_read_file(files.gl_pathv[i], &size);
    xt_profiles_add(profiles, bytes, size);
  }
  globfree(&files);
  return profiles;
}

struct xt_profiles *xt_profiles(struct xt_run *run) {
  struct xt_profiles *profiles = xt_profiles_in(run->output_dir);
  cr_assert(profiles->count > 0, "wrote no profile: %s", xt_describe(run));
  return profiles;
}

struct xt_profiles *xt_wait_for_profiles(struct xt_run *run, size_t count) {
  for (int64_t since = xa_monotonic_ns(); count_files(run->output_dir) < count; xt_sleep_ms(10)) {
    if (xa_monotonic_ns() - since > XT_PATIENCE || (!xt_running(run) && run->status != 0)) {
      cr_assert(count_files(run->output_dir) >= count, "wrote fewer than %zu profiles: %s", count,
                xt_describe(run));
    }
  }
  return xt_profiles(run);
}

struct xt_profiles *xt_of_process(const struct xt_profiles *profiles, pid_t pid) {
  struct xt_profiles *picked = xt_alloc(sizeof *picked);
  for (size_t i = 0; i < profiles->count; i++) {
    const char *id = xa_profile_find_comment(profiles->windows[i], XA_KEY_PROCESS_ID);
    if (id && strtol(id, NULL, 10) == pid) insert(picked, profiles->windows[i]);
  }
  cr_assert(picked->count > 0, "none of %zu profiles is from process %d", profiles->count, pid);
  return picked;
}

struct xt_profiles *xt_window(const struct xt_profiles *profiles, size_t index) {
  cr_assert(index < profiles->count, "no window %zu among %zu", index, profiles->count);
  struct xt_profiles *picked = xt_alloc(sizeof *picked);
  insert(picked, profiles->windows[index]);
  return picked;
}

struct xt_profiles *xt_last(const struct xt_profiles *profiles) {
  return xt_window(profiles, profiles->count - 1);
}

bool xt_has_type(const struct xt_profiles *profiles, const char *type) {
  for (size_t i = 0; i < profiles->count; i++) {
    if (xa_profile_find_type(profiles->windows[i], type) >= 0) return true;
  }
  return false;
}

const char *xt_comment(const struct xt_profiles *profiles, const char *key) {
  for (size_t i = profiles->count; i-- > 0;) {
    const char *value = xa_profile_find_comment(profiles->windows[i], key);
    if (value) return value;
  }
  cr_assert_fail("none of %zu profiles has the comment %s", profiles->count, key);
  return NULL;
}

int64_t xt_comment_sum(const struct xt_profiles *profiles, const char *prefix) {
  int64_t sum = 0;
  for (size_t i = 0; i < profiles->count; i++) {
    const struct xa_profile *profile = profiles->windows[i];
    for (size_t j = 0; j < profile->comment_count; j++) {
      const char *comment = xa_profile_text(profile, profile->comments[j]);
      const char *equals = strchr(comment, '=');
      if (equals && strncmp(comment, prefix, strlen(prefix)) == 0) {
        sum += strtoll(equals + 1, NULL, 10);
      }
    }
  }
  return sum;
}

int64_t xt_losses(const struct xt_profiles *profiles) {
  return xt_comment_sum(profiles, XA_KEY_LOST_PREFIX);
}
