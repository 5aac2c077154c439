/* Loop heads, conditional tail calls and folded functions, from each compiler and linker. */
#include "tests/calls/common.h"

static void expect_loop_heads(struct xt_profiles *profiles, int64_t count) {
  for (int n = 1; n <= 3; n++) {
    expect_exact_calls(profiles, count, xt_format("keeps_locals_%d", n));
    expect_exact_calls(profiles, count, xt_format("ends_in_its_jump_%d", n));
    expect_exact_calls(profiles, count, xt_format("switches_%d", n));
  }
}

static struct xt_profiles *expect_counts(const char *program, const char *const *env,
                                         int64_t count) {
  struct xt_profiles *profiles =
      xt_profiles(xt_expect_unharmed(program, .env = xt_join(env, XT_LIST(TIMES(count)))));
  expect_loop_heads(profiles, count);
  expect_exact_calls(profiles, count, "maybe_calls");
  expect_exact_calls(profiles, count / 4, "target");
  xt_expect_sum(profiles, 2 * count, "calls", .glob = "*twin_?");
  cr_expect_eq(xt_losses(profiles), 0);
  return profiles;
}

static void expect_right_timed_and_counted(const char *program) {
  struct xt_profiles *timed = expect_counts(program, XT_LIST(ALL_TIMED), 100);
  xt_expect_sum(timed, 100, "calls", .stack = "main;step;keeps_locals_1");
  xt_expect_sum(timed, 100, "latency-samples", .function = "keeps_locals_1");
  xt_expect_sum(timed, 100, "latency-samples", .function = "maybe_calls");
  cr_expect_eq(xt_comment_sum(timed, "abandoned_calls"), 0);

  struct xt_profiles *counted = expect_counts(program, XT_LIST(NO_BUDGET, "SETTLE=1"), 20000);
  xt_expect_at_least(counted, 1, "calls", .stack = "keeps_locals_1", .label = "mode=counted");
}

#define SHAPES_TEST(name)                            \
  Test(shapes, name) {                               \
    expect_right_timed_and_counted("shapes_" #name); \
  }

#define X86_SHAPES_TEST(name)                        \
  Test(shapes, name) {                               \
    xt_skip_if_emulated("this build is for x86-64"); \
    expect_right_timed_and_counted("shapes_" #name); \
  }

SHAPES_TEST(O0)
SHAPES_TEST(O2)
SHAPES_TEST(Os)
SHAPES_TEST(Os_clang14)
SHAPES_TEST(Os_clang16)
X86_SHAPES_TEST(cf_protection)
X86_SHAPES_TEST(cf_protection_Os)
X86_SHAPES_TEST(cf_protection_clang14)
X86_SHAPES_TEST(not_pie)
X86_SHAPES_TEST(gold_icf)
