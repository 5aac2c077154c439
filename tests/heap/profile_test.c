/* What the heap's sample types say of programs with known answers. */
#include <stdlib.h>

#include "tests/heap/common.h"
#include "tests/support/support.h"

enum { TINY = 1000, MIDDLING = 30000, NEAR = 500000, HUGE_BLOCK = 4000000 };

static struct xt_run *play(const char *scene, const char *const *env) {
  struct xt_run *run = xt_run("workloads", .args = XT_LIST(scene), .env = env);
  cr_expect_str_empty(run->err);
  return run;
}

static struct xt_profiles *play_exactly(const char *scene) {
  return xt_profiles(play(scene, XT_LIST(EXACT)));
}

static void expect_within_5_percent(struct xt_profiles *profiles, const char *function,
                                    int64_t count, int64_t size) {
  xt_expect_between(profiles, count * 95 / 100, count * 105 / 100, "alloc-samples",
                    .function = function);
  xt_expect_between(profiles, count * size * 95 / 100, count * size * 105 / 100, "alloc-size",
                    .function = function);
}

/* The standard error is at most 1%. */
Test(heap, mixed_sizes_are_estimated_within_5_percent) {
  struct xt_profiles *profiles = xt_profiles(play("mixed", XT_LIST(LIVE)));
  expect_within_5_percent(profiles, "tiny", 17000 * 300, TINY);
  expect_within_5_percent(profiles, "mixed", 17000 * 10, MIDDLING);
  expect_within_5_percent(profiles, "near_the_distance", 17000, NEAR);
  expect_within_5_percent(profiles, "huge", 170, HUGE_BLOCK);
  expect_blocks(profiles, "heap-live", 0, 0, .under = "mixed");
  cr_expect_str_eq(xt_comment(profiles, "allocation_sampling_distance"), "524288");
}

/* The standard error is 2% for a run, and 1% for the mean of four. */
Test(heap, the_live_heap_is_estimated_within_5_percent_on_average) {
  enum { RUNS = 4 };
  double ratio = 0;
  for (int i = 0; i < RUNS; i++) {
    struct xt_profiles *profiles = xt_profiles(play("survivors", XT_LIST(LIVE)));
    ratio += (double)xt_sum(profiles, "heap-live-size", .under = "survivors") / NEAR / 1600 / RUNS;
  }
  cr_expect_float_eq(ratio, 1, 0.05, "the estimate is %.3f of the truth", ratio);
}

Test(heap, allocations_are_per_window_and_the_live_heap_is_a_snapshot) {
  struct xt_profiles *profiles = play_exactly("windows");
  cr_assert_eq(profiles->count, 3);
  expect_blocks(xt_window(profiles, 0), "alloc", 2, TINY + MIDDLING, .under = "main");
  expect_blocks(xt_window(profiles, 0), "heap-live", 2, TINY + MIDDLING, .under = "main");
  expect_blocks(xt_window(profiles, 1), "heap-live", 2, TINY + MIDDLING, .under = "main");
  expect_blocks(xt_window(profiles, 2), "heap-live", 1, MIDDLING, .under = "main");
}

Test(heap, the_agents_own_allocations_do_not_appear) {
  expect_blocks(play_exactly("windows"), "alloc", 2, TINY + MIDDLING, .glob = "*");
}

Test(heap, types_follow_the_settings) {
  struct xt_profiles *by_default = xt_profiles(play("labelled", NULL));
  cr_expect(xt_has_type(by_default, "alloc-size"));
  cr_expect_not(xt_has_type(by_default, "heap-live-size"));
  struct xt_run *off = xt_run("workloads", .args = XT_LIST("labelled"),
                              .env = XT_LIST("PROFILING_ALLOCATION_ENABLED=false"));
  cr_expect_not(xt_has_type(xt_profiles_in(off->output_dir), "alloc-size"));
}

static int64_t age_of(struct xt_profiles *profiles, const char *function) {
  struct xt_matches matches = xt_select(profiles, "heap-live-size", .function = function);
  cr_assert_eq(matches.count, 1);
  return xt_label_number(&matches.items[0], "age");
}

Test(heap, live_blocks_have_an_age) {
  struct xt_run *run = play("aging", XT_LIST(EXACT));
  struct xt_profiles *profiles = xt_profiles(run);
  int64_t lifetime = run->elapsed_ns + 100 * XA_MILLISECOND; /* Births are known to a tenth. */
  cr_expect_geq(age_of(profiles, "middling"), 1);
  cr_expect_leq(age_of(profiles, "middling") * XA_SECOND, lifetime);
  cr_expect_leq(age_of(profiles, "tiny") * XA_SECOND, lifetime - 1200 * XA_MILLISECOND);
  xt_expect_sum(profiles, 0, "alloc-size", .label = "age");
}

Test(heap, labels_split_samples) {
  struct xt_profiles *profiles = play_exactly("labelled");
  expect_blocks(profiles, "alloc", 2, 2 * TINY, .label = "endpoint=/cart");
  expect_blocks(profiles, "heap-live", 2, 2 * TINY, .label = "endpoint=/cart");
  expect_blocks(profiles, "alloc", 1, TINY, .function = "tiny", .no_label = "endpoint");
}

Test(heap, a_pause_hides_allocations_but_not_frees) {
  struct xt_profiles *profiles = play_exactly("paused");
  expect_blocks(profiles, "alloc", 2, TINY + HUGE_BLOCK, .under = "paused");
  expect_blocks(profiles, "heap-live", 1, HUGE_BLOCK, .under = "paused");
}

Test(heap, a_child_keeps_the_live_heap_and_counts_afresh) {
  xt_skip_if_forks_are_fragile();
  struct xt_run *run = play("forked", XT_LIST(EXACT));
  struct xt_profiles *child = xt_of_process(xt_profiles(run), (pid_t)strtol(run->out, NULL, 10));
  expect_blocks(child, "alloc", 1, HUGE_BLOCK, .under = "forked");
  expect_blocks(child, "heap-live", 2, MIDDLING + HUGE_BLOCK, .under = "forked");
  struct xt_profiles *parent = xt_of_process(xt_profiles(run), run->pid);
  expect_blocks(parent, "alloc", 1, TINY, .function = "tiny");
  expect_blocks(parent, "heap-live", 1, TINY, .function = "tiny");
}

Test(heap, children_sample_independently) {
  xt_skip_if_forks_are_fragile();
  struct xt_run *run = play("twins", NULL);
  char *rest;
  struct xt_profiles *first = xt_of_process(xt_profiles(run), (pid_t)strtol(run->out, &rest, 10));
  struct xt_profiles *second = xt_of_process(xt_profiles(run), (pid_t)strtol(rest, NULL, 10));
  int disagreements = 0;
  for (int i = 0; i < 100; i++) {
    const char *label = xt_format("block=%d", i);
    disagreements += !xt_sum(first, "alloc-size", .label = label) !=
                     !xt_sum(second, "alloc-size", .label = label);
  }
  cr_expect_gt(disagreements, 10, "%d, where about 47 are expected", disagreements);
}
