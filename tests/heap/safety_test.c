/* Awkward moments and growth without end. */
#include <stdlib.h>

#include "tests/heap/common.h"
#include "tests/support/support.h"

Test(awkward, constructors_destructors_locks_and_small_stacks) {
  struct xt_profiles *profiles =
      xt_profiles(xt_expect_unharmed("awkward", .args = XT_LIST("moments")));
  expect_blocks(profiles, "heap-live", 1, 20, .function = "first_constructor");
  expect_blocks(profiles, "alloc", 4, 4 * 30, .function = "key_destructor");
  expect_blocks(profiles, "heap-live", 1, 30, .function = "key_destructor");
  expect_blocks(profiles, "heap-live", 1, 40, .function = "on_smallest_stack");
  expect_blocks(profiles, "heap-live", 1, 50, .function = "under_the_loaders_lock");
  /* On ARM32, most of libc has no unwind tables. */
  const char *caller = strcmp(xt_cpu(), "armhf") == 0 ? "getpwuid" : "main;moments;inside_libc";
  xt_expect_at_least(profiles, 1, "alloc-samples", .under = caller);
}

static void expect_all_trades(const char *scene) {
  struct xt_run *run = xt_expect_unharmed("awkward", .args = XT_LIST(scene));
  struct xt_profiles *profiles = xt_of_process(xt_profiles(run), run->pid);
  expect_blocks(profiles, "alloc", 4 * 5000 * 2, 4 * 5000 * 300, .function = "trade");
  expect_blocks(profiles, "heap-live", 0, 0, .function = "trade");
}

Test(awkward, threads_free_each_others_blocks) {
  expect_all_trades("trading");
}

Test(awkward, forks_amid_sampling) {
  xt_skip_if_forks_are_fragile();
  expect_all_trades("trading_and_forking");
}

/* Checks what holds after any flood, and returns the window of the flood. */
static struct xt_profiles *flood(const char *scene, int64_t count, int64_t memory_limit) {
  struct xt_run *run =
      xt_run("growth", .args = XT_LIST(scene),
             .env = XT_LIST(EXACT, xt_format("SCALE=%ld", count),
                            xt_format("PROFILING_MEMORY_LIMIT=%ld", memory_limit)));
  struct xt_profiles *profiles = xt_profiles(run);
  cr_assert_eq(profiles->count, 3);
  struct xt_profiles *full = xt_window(profiles, 0);
  cr_expect_leq(xt_comment_sum(full, "agent_memory_bytes"), memory_limit);

  const char *ours[] = {"add_link", "[stack table full]"};
  int64_t allocated = 0;
  int64_t live = 0;
  for (size_t i = 0; i < XA_LENGTH(ours); i++) {
    allocated += xt_sum(full, "alloc-samples", .function = ours[i]);
    live += xt_sum(full, "heap-live-samples", .function = ours[i]);
    expect_blocks(xt_window(profiles, 1), "heap-live", 0, 0, .function = ours[i]);
  }
  cr_expect_eq(allocated, count, "%s", xt_dump(full, "alloc-samples"));
  cr_expect_eq(live + xt_comment_sum(full, "lost_heap_live_samples"), count, "%s",
               xt_dump(full, "heap-live-samples"));
  expect_blocks(profiles, "heap-live", 1, 77, .function = "afterwards");
  return full;
}

/* Under QEMU, a smaller flood meets a smaller limit. */
static int64_t memory_limit(void) {
  return xt_emulated() ? 8 << 20 : 64 << 20;
}

static int64_t million(void) {
  return xt_emulated() ? 50000 : 1000000;
}

Test(growth, a_million_stacks) {
  struct xt_profiles *full = flood("stacks", xt_emulated() ? 10000 : million(), memory_limit());
  cr_expect_gt(xt_comment_sum(full, "lost_allocation_stacks"), 0);
  xt_expect_sum(full, xt_comment_sum(full, "lost_allocation_stacks"), "alloc-samples",
                .stack = "[stack table full]");
}

Test(growth, a_million_live_samples) {
  struct xt_profiles *full = flood("blocks", million(), memory_limit());
  cr_expect_gt(xt_comment_sum(full, "lost_heap_live_samples"), 0);
  xt_expect_at_least(full, million() / 5, "heap-live-samples");
}

Test(growth, many_short_threads) {
  cr_expect_eq(xt_losses(flood("threads", xt_emulated() ? 300 : 10000, memory_limit())), 0);
}

Test(growth, the_agents_mmap_fails) {
  xt_skip_if_emulated("QEMU ignores RLIMIT_AS");
  cr_expect_gt(xt_comment_sum(flood("no_mmap", 10000, memory_limit()), "lost_heap_live"), 0);
}
