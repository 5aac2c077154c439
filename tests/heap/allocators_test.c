/* Every form of allocation, over every allocator, and the cases where malloc is out of reach. */
#include "tests/heap/common.h"
#include "tests/support/support.h"

static const char *const allocators[] = {"libjemalloc.so.2", "libtcmalloc_minimal.so.4",
                                         "libmimalloc.so.2"};

static const char *preloading(const char *path) {
  return xt_format("LD_PRELOAD=%s", path);
}

/* Compares stdout alone: allocators print addresses when they refuse a block. */
static struct xt_profiles *profile_scene(const char *program, const char *scene,
                                         const char *beneath) {
  const char *const *env = XT_LIST(EXACT, beneath ? preloading(beneath) : NULL);
  struct xt_run *plain = xt_run(program, .args = XT_LIST(scene), .env = env);
  struct xt_run *run = xt_run(program, .args = XT_LIST(scene), .env = env, .preload = true);
  cr_expect_str_eq(run->out, plain->out);
  cr_expect_eq(xt_count(run->err, "xray-agent"), 0, "%s", run->err);
  return xt_profiles(run);
}

static void expect_family(struct xt_profiles *profiles) {
  expect_blocks(profiles, "heap-live", 10, 511, .under = "main;forms;kept");
  expect_blocks(profiles, "heap-live", 9, 255, .suffix = "kept;allocate_all");
  expect_blocks(profiles, "alloc", 9, 255, .under = "freed");
  expect_blocks(profiles, "heap-live", 0, 0, .under = "freed");
  expect_blocks(profiles, "alloc", 2, 33, .under = "freed_with_size");
  expect_blocks(profiles, "heap-live", 0, 0, .under = "freed_with_size");
  expect_blocks(profiles, "alloc", 2, 100 + (1 << 20), .under = "grown");
  expect_blocks(profiles, "heap-live", 1, 1 << 20, .under = "grown");
  expect_blocks(profiles, "heap-live", 1, 90, .under = "shrunk");
  expect_blocks(profiles, "heap-live", 0, 0, .under = "resized_to_nothing");
  expect_blocks(profiles, "alloc", 1, 100, .under = "refused");
  expect_blocks(profiles, "heap-live", 1, 100, .suffix = "refused;small_block");
  expect_blocks(profiles, "heap-live", 1, 8000, .under = "extended");
  /* xallocx adds 1,001 if the allocator had a byte to spare. */
  xt_expect_between(profiles, 15100, 16101, "alloc-size", .under = "extended");
  cr_expect_eq(xt_losses(profiles), 0);
}

static void expect_operators(struct xt_profiles *profiles) {
  expect_blocks(profiles, "alloc", 8, 255 * 256, .under = "forms;kept");
  expect_blocks(profiles, "heap-live", 8, 255 * 256, .under = "forms;kept");
  expect_blocks(profiles, "alloc", 12, 12 * 256, .under = "forms;freed");
  expect_blocks(profiles, "heap-live", 0, 0, .under = "forms;freed");
}

static struct xt_profiles *profile_linked(const char *program, const char *scene) {
  return xt_profiles(xt_expect_unharmed(program, .args = XT_LIST(scene)));
}

Test(allocators, c_family) {
  expect_family(profile_scene("family", "forms", NULL));
}

Test(allocators, c_family_from_the_archive) {
  expect_family(profile_linked("family_archive", "forms"));
}

Test(allocators, dlsym_may_allocate) {
  expect_family(profile_scene("family", "forms", xt_path("greedy_dlsym.so")));
}

Test(allocators, operators) {
  expect_operators(profile_scene("operators", "exhausted", NULL));
}

Test(allocators, operators_with_a_static_cxx_library) {
  struct xt_run *run =
      xt_run("operators_static", .args = XT_LIST("exhausted"), .env = XT_LIST(EXACT));
  xt_expect_contains(run->out, "the handler ran 2 times");
  expect_operators(xt_profiles(run));
}

Test(allocators, replaced_operators_still_get_every_call) {
  static const char *const programs[] = {"operators_replaced", "operators_replaced_static"};
  for (size_t i = 0; i < XA_LENGTH(programs); i++) {
    struct xt_run *run = xt_run(programs[i], .args = XT_LIST("forms"), .env = XT_LIST(EXACT));
    xt_expect_contains(run->out, "replacements took 10 and 6 calls");
    expect_operators(xt_profiles(run));
  }
}

Test(allocators, operators_in_the_plugin_of_a_c_program) {
  expect_operators(xt_profiles(xt_expect_unharmed(
      "opener", .args = XT_LIST(xt_path("operators.so"), "exhausted"), .preload = true)));
}

static void only_natively(void) {
  xt_skip_if_emulated("static allocators and sanitizers are for x86-64 only");
}

/* Its `free` is glibc's, and the C++ library's `malloc` is jemalloc's. */
Test(allocators, a_deeply_bound_plugin_deletes_to_the_right_allocator) {
  only_natively();
  xt_run("opener", .args = XT_LIST(xt_path("deleter.so"), "new_and_delete", "deeply"),
         .env = XT_LIST(xt_format("LD_PRELOAD=%s", xt_system_library("libjemalloc.so.2"))));
}

Test(allocators, others_beneath_count_each_block_once) {
  for (size_t i = 0; i < XA_LENGTH(allocators); i++) {
    const char *path = xt_system_library(allocators[i]);
    expect_family(profile_scene("family", "forms", path));
    /* On ARM32, no unwind table leads out of jemalloc's aligned operators. */
    if (strstr(path, "jemalloc") && strcmp(xt_cpu(), "armhf") == 0) continue;
    /* Debian's mimalloc aborts rather than throw. */
    const char *scene = strstr(path, "mimalloc") ? "forms" : "exhausted";
    expect_operators(profile_scene("operators", scene, path));
  }
}

static void expect_out_of_reach(struct xt_run *run, const char *cause) {
  cr_expect_str_eq(run->out, "hello\n");
  cr_expect_eq(xt_count(run->err, "allocations are not profiled"), 1, "%s", run->err);
  xt_expect_contains(run->err, cause);
  struct xt_profiles *profiles = xt_profiles_in(run->output_dir);
  cr_expect(!xt_has_type(profiles, "alloc-size") && !xt_has_type(profiles, "heap-live-size"));
}

Test(reach, an_allocator_before_the_agent_is_named) {
  for (size_t i = 0; i < XA_LENGTH(allocators); i++) {
    const char *first = preloading(xt_system_library(allocators[i]));
    expect_out_of_reach(xt_run("hello", .env = XT_LIST(EXACT, first)), "comes before the agent");
  }
}

Test(reach, an_allocator_linked_in_is_named) {
  only_natively();
  expect_out_of_reach(xt_run("hello_jemalloc", .env = XT_LIST(EXACT), .preload = true),
                      "an allocator linked into it");
}

Test(reach, a_sanitizer_is_named) {
  only_natively();
  expect_out_of_reach(xt_run("hello_asan", .env = XT_LIST(EXACT, "ASAN_OPTIONS=detect_leaks=0")),
                      "a sanitizer");
}

Test(reach, arrival_through_a_plugin_is_named) {
  expect_out_of_reach(
      xt_run("opener", .args = XT_LIST(xt_path("hello.so"), "hello"), .env = XT_LIST(EXACT)),
      "through a library");
}

Test(reach, a_prefixed_allocator_is_named_and_malloc_is_still_profiled) {
  struct xt_run *run =
      xt_run("hello", .env = XT_LIST(EXACT, preloading(xt_path("prefixed_allocator.so"))));
  cr_expect_eq(xt_count(run->err, "through je_malloc are not profiled"), 1, "%s", run->err);
  expect_blocks(xt_profiles(run), "heap-live", 1, 1234, .suffix = "main;hello");
}
