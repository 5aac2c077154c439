#include "agent/window/window.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdlib.h>

#include "base/memory.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/profile.h"

static int64_t total(const struct xa_profile *profile, int type) {
  int64_t sum = 0;
  for (size_t i = 0; i < profile->sample_count; i++)
    sum += xa_profile_sample(profile, i).values[type];
  return sum;
}

static long loss(const struct xa_profile *profile, const char *key) {
  const char *count = xa_profile_find_comment(profile, key);
  cr_assert(count, "no %s", key);
  return strtol(count, NULL, 10);
}

Test(window, starts_with_the_executable_and_prefers_wall_time) {
  struct xa_window *window = xa_window_open();
  cr_expect_eq(xa_window_declare(window, "alloc-size", "bytes"), 0);
  cr_expect_eq(xa_window_declare(window, "wall-time", "nanoseconds"), 1);
  cr_expect_eq(xa_window_declare(window, "alloc-size", "bytes"), 0);
  xa_window_instruction(window, xa_frame_in(xa_module_at((uintptr_t)qsort), (uintptr_t)qsort));
  struct xa_profile *profile = xa_window_finish(window);
  cr_expect_str_eq(xa_profile_text(profile, profile->default_sample_type), "wall-time");
  cr_expect_str_eq(xa_profile_text(profile, profile->mappings[0].filename),
                   xa_module_executable()->path);
  xa_profile_free(profile);
}

Test(window, user_labels_split_samples_and_empty_samples_are_left_out) {
  struct xa_window *window = xa_window_open();
  int calls = xa_window_declare(window, "calls", "count");
  uint32_t marker = xa_window_marker(window, "[truncated]");
  struct xa_window_label thread = {.key = "thread name", .text = "worker"};
  struct xa_window_sample sample = {.locations = &marker, .location_count = 1};
  xa_window_add(window, &sample);
  sample.labels = &thread;
  sample.label_count = 1;
  sample.values[calls] = 2;
  xa_window_add(window, &sample);
  xa_labels_change(&sample.user_labels, "endpoint", "/cart");
  xa_window_add(window, &sample);
  xa_window_add(window, &sample);

  struct xa_profile *profile = xa_window_finish(window);
  cr_assert_eq(profile->sample_count, 2);
  struct xa_sample labelled = xa_profile_sample(profile, 1);
  cr_expect_eq(labelled.values[calls], 4);
  cr_assert_eq(labelled.label_count, 2);
  const struct xa_label *endpoint = xa_profile_find_label(profile, &labelled, "endpoint");
  cr_expect_str_eq(xa_profile_text(profile, endpoint->text), "/cart");
  xa_profile_free(profile);
}

Test(window, a_loss_is_noted_each_time_and_warned_of_once, .init = cr_redirect_stderr) {
  for (uint64_t count = 0; count < 3; count++) {
    struct xa_window *window = xa_window_open();
    xa_window_loss(window, "socks", count, "look under the bed");
    struct xa_profile *profile = xa_window_finish(window);
    cr_expect_eq(loss(profile, "lost_socks"), (long)count);
    xa_profile_free(profile);
  }
  cr_expect_stderr_eq_str("xray-agent: warning: lost_socks=1: look under the bed\n");
}

enum { STACKS = 50000, DEPTH = 8 };

/* Distinct stacks, each with the value 1, over `leaf_count` leaves. */
static struct xa_profile *overfill(const char *type, size_t limit, uint32_t leaf_count) {
  xa_memory_set_limit(limit);
  struct xa_window *window = xa_window_open();
  int index = xa_window_declare(window, type, "count");
  for (uint32_t i = 0; i < STACKS; i++) {
    uint32_t stack[DEPTH] = {xa_window_function(window, 0x1000 + (i % leaf_count))};
    for (int depth = 1; depth < DEPTH; depth++) {
      stack[depth] = xa_window_instruction(window, 1 + ((i >> (3 * (depth - 1))) & 7));
    }
    struct xa_window_sample sample = {.locations = stack, .location_count = DEPTH};
    sample.values[index] = 1;
    xa_window_add(window, &sample);
  }
  return xa_window_finish(window);
}

Test(window, totals_hold_and_the_profile_encodes_at_any_limit, .init = cr_redirect_stderr) {
  for (size_t limit = 1 << 20; limit <= 4 << 20; limit += 300000) {
    struct xa_profile *profile = overfill("calls", limit, STACKS);
    cr_expect_eq(total(profile, 0), STACKS);
    cr_expect_gt(loss(profile, "lost_export_stacks"), 0);
    cr_expect_eq(loss(profile, "lost_export_samples"), 0);
    struct xa_buffer bytes = {0};
    cr_expect(xa_pprof_encode(profile, &bytes), "at %zu bytes", limit);
    xa_buffer_free(&bytes);
    xa_profile_free(profile);
  }
}

Test(window, a_cut_stack_keeps_its_leaf, .init = cr_redirect_stderr) {
  struct xa_profile *profile = overfill("calls", 3 << 20, 10);
  int64_t in_first_leaf = 0;
  for (size_t i = 0; i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    if (profile->locations[sample.locations[0] - 1].address == 0x1000)
      in_first_leaf += sample.values[0];
  }
  cr_expect_gt(loss(profile, "lost_export_stacks"), 0);
  cr_expect_eq(in_first_leaf, STACKS / 10);
  xa_profile_free(profile);
}

Test(window, slow_calls_are_dropped_rather_than_summed, .init = cr_redirect_stderr) {
  struct xa_profile *profile = overfill("slow-calls", 2 << 20, STACKS);
  cr_expect_eq(total(profile, 0), (int64_t)profile->sample_count);
  cr_expect_eq(total(profile, 0) + loss(profile, "lost_export_samples"), STACKS);
  xa_profile_free(profile);
}
