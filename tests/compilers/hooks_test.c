#include <string.h>

#include "tests/support/support.h"

#define TIME_ALL "PROFILING_OVERHEAD_BUDGET=off"

static const char *const *builds(void) {
  static const char *const all[] = {"gcc_O0", "gcc_O2", "clang_O0", "clang_O2", NULL};
  return xt_emulated() ? all + 2 : all;
}

static struct xt_profiles *profile(const char *build, const char *setting,
                                   const char *const *scenes) {
  cr_log_info("%s", build);
  struct xt_run *run =
      xt_run(xt_format("shapes_%s", build), .args = scenes, .env = XT_LIST(TIME_ALL, setting));
  cr_expect_str_empty(run->err, "%s", run->err);
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 1, "calls", .stack = "main;after");
  return profiles;
}

Test(hooks, give_exact_stacks_through_inlining_and_alloca) {
  for (const char *const *build = builds(); *build; build++) {
    struct xt_profiles *profiles = profile(*build, TIME_ALL, XT_LIST("plain"));
    xt_expect_sum(profiles, 20, "calls", .stack = "main;plain;outer;inner;leaf");
    xt_expect_sum(profiles, 1, "calls", .stack = "main;plain;grows_its_frame;leaf");
    xt_expect_sum(profiles, 177, "calls", .function = "fibonacci");
    xt_expect_sum(profiles, 4, "calls", .stack = "main;plain;fibonacci;fibonacci;fibonacci");
    xt_expect_sum(profiles, xt_sum(profiles, "calls"), "latency-samples");
    cr_expect_str_eq(xt_comment(profiles, "abandoned_calls"), "0", "%s", *build);
  }
}

Test(hooks, recover_from_longjmp) {
  for (const char *const *build = builds(); *build; build++) {
    struct xt_profiles *profiles = profile(*build, TIME_ALL, XT_LIST("jumps"));
    xt_expect_sum(profiles, 2000, "calls", .stack = "main;jumps;jump_a");
    xt_expect_sum(profiles, 1000, "calls", .stack = "main;jumps;jump_b");
    if (!xt_emulated()) xt_expect_sum(profiles, 1, "calls", .stack = "main;jumps;with_large_frame");
    xt_expect_sum(profiles, 0, "latency-samples", .glob = "jump_?");
    xt_expect_sum(profiles, 3, "latency-samples", .function = "descend");
    xt_expect_at_least(profiles, 19 * XA_MILLISECOND, "slow-calls",
                       .stack = "main;jumps;descend;descend;descend");
    xt_expect_sum(profiles, 0, "slow-calls", .under = "descend;descend;descend;descend");
  }
}

/* GCC calls the exit hook as an exception passes, and Clang does not. */
Test(hooks, follow_exceptions) {
  for (const char *const *build = builds(); *build; build++) {
    struct xt_profiles *profiles = xt_profiles(xt_expect_unharmed(xt_format("throws_%s", *build)));
    xt_expect_sum(profiles, 100, "calls", .stack = "main;shop::take(int);shop::check(int)");
    xt_expect_sum(profiles, 50, "calls", .stack = "main;shop::refund()");
    xt_expect_sum(profiles, strncmp(*build, "gcc", 3) == 0 ? 100 : 50, "latency-samples",
                  .function = "shop::take(int)");
  }
}

Test(hooks, share_a_tree_with_sleds) {
  for (const char *const *build = builds(); *build; build++) {
    struct xt_profiles *profiles = profile(*build, TIME_ALL, XT_LIST("mixed"));
    xt_expect_sum(profiles, 10, "calls", .stack = "main;mixed;with_sleds;leaf");
    xt_expect_sum(profiles, xt_sum(profiles, "calls"), "latency-samples");
  }
}

Test(hooks, stay_exact_when_the_governor_counts) {
  struct xt_profiles *profiles =
      profile(builds()[1], "PROFILING_OVERHEAD_BUDGET=0.01", XT_LIST("hot"));
  xt_expect_sum(profiles, 200000, "calls", .function = "leaf");
  xt_expect_at_least(profiles, 1, "calls", .function = "leaf", .label = "mode=counted");
  xt_expect_sum(profiles, 2, "latency-samples", .function = "spin");
}

Test(hooks, name_each_library_that_comes_and_goes) {
  const char *apple = xt_path("apple.so"), *melon = xt_path("melon.so");
  struct xt_profiles *profiles = profile(builds()[1], TIME_ALL, XT_LIST(apple, melon, apple));
  xt_expect_sum(profiles, 200, "calls", .stack = "main;use_library;run;apple_leaf");
  xt_expect_sum(profiles, 100, "calls", .stack = "main;use_library;run;melon_leaf");
}

Test(hooks, obey_globs) {
  struct xt_profiles *profiles = profile(builds()[1], "PROFILING_FUNCTIONS_IGNORED=use_*,*_leaf",
                                         XT_LIST(xt_path("apple.so")));
  xt_expect_sum(profiles, 1, "calls", .stack = "main;run");
  xt_expect_sum(profiles, 3, "calls");

  struct xt_run *run =
      xt_run(xt_format("shapes_%s", builds()[1]), .args = XT_LIST("hot"),
             .env = XT_LIST("PROFILING_OVERHEAD_BUDGET=0.01", "PROFILING_FUNCTIONS_TIMED=leaf"));
  xt_expect_sum(xt_profiles(run), 200000, "latency-samples", .function = "leaf");
}
