#include "tests/support/self_test/sample_profiles.h"

#include <string.h>

#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

static struct xa_profile *new_window(int64_t time_ns, int process) {
  struct xa_profile *profile = xa_profile_new();
  profile->time_ns = time_ns;
  xa_profile_add_type(profile, XA_TYPE_CALLS, "count");
  xa_profile_add_type(profile, XA_TYPE_HEAP_LIVE_SIZE, "bytes");
  xa_profile_add_comment(profile, XA_KEY_PROCESS_ID "=%d", process);
  xa_profile_add_comment(profile, XA_KEY_RUNTIME_ID "=id-%d", process);
  xa_profile_add_comment(profile, XA_KEY_LOST_PREFIX "things=%d", process);
  return profile;
}

/* In `names`, "inner<outer" is one location with an inlined function. */
static uint32_t add_location(struct xa_profile *profile, const char *names) {
  struct xa_line lines[2] = {0};
  size_t count = 0;
  char *rest = xt_format("%s", names);
  for (const char *name; (name = strsep(&rest, "<"));) {
    struct xa_function function = {.name = xa_profile_intern(profile, name)};
    lines[count++].function = xa_profile_add_function(profile, &function);
  }
  return xa_profile_add_location(profile, 0, 0, lines, count);
}

static void add(struct xa_profile *profile, const char *const *leaf_first, const char *thread,
                int64_t calls, int64_t live) {
  uint32_t locations[4];
  size_t depth = 0;
  for (; leaf_first[depth]; depth++) locations[depth] = add_location(profile, leaf_first[depth]);
  struct xa_label label = {.key = xa_profile_intern(profile, XA_LABEL_THREAD_NAME),
                           .text = xa_profile_intern(profile, thread ? thread : "")};
  struct xa_sample sample = {locations, depth, &label, thread ? 1 : 0, (int64_t[]){calls, live}};
  cr_assert(xa_profile_add_sample(profile, &sample));
}

struct xt_profiles *sample_profiles(void) {
  struct xa_profile *first = new_window(10, 1), *other = new_window(20, 2);
  struct xa_profile *last = new_window(30, 1);
  add(first, XT_LIST("parse", "main"), NULL, 2, 1000);
  add(first, XT_LIST("lex<parse", "main"), "worker", 10, 0);
  add(other, XT_LIST("reparse", "main"), "other", 100, 7);
  add(last, XT_LIST("parse", "main"), NULL, 3, 50);

  struct xt_profiles *profiles = xt_alloc(sizeof *profiles);
  struct xa_profile *out_of_order[] = {last, first, other};
  for (size_t i = 0; i < XA_LENGTH(out_of_order); i++) {
    struct xa_buffer encoded = {0};
    cr_assert(xa_pprof_encode(out_of_order[i], &encoded));
    xt_profiles_add(profiles, encoded.data, encoded.size);
    xa_buffer_free(&encoded);
    xa_profile_free(out_of_order[i]);
  }
  return profiles;
}
