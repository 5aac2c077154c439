/* Each way of starting and ending a function, from each compiler, near its stubs and far. */
#include "tests/arm/common.h"

static const char *const BUILDS[] = {"", "_14", "_16", "_hardened", "_far", "_huge"};

static const struct {
  const char *function;
  int calls_a_round;
} SHAPES[] = {
    {"leaf", 7},           {"digits", 1},        {"returns_early", 2},
    {"returns_midway", 2}, {"tail_calls_if", 2}, {"tail_calls_through_pointer", 1},
    {"saves_many", 1},     {"adds_up", 1},       {"makes_quad", 1},
    {"makes_large", 1},    {"spins", 1},         {"interprets", 1},
};

static void expect_counts(const struct xt_profiles *profiles, int64_t rounds, const char *type,
                          const char *build) {
  for (size_t i = 0; i < XA_LENGTH(SHAPES); i++) {
    int64_t sum = xt_sum(profiles, type, .function = SHAPES[i].function);
    cr_expect_eq(sum, rounds * SHAPES[i].calls_a_round, "shapes%s: %jd %s of %s in %jd rounds",
                 build, (intmax_t)sum, type, SHAPES[i].function, (intmax_t)rounds);
  }
  cr_expect_eq(xt_losses(profiles), 0, "shapes%s: %s", build, xt_dump(profiles, type));
}

static struct xt_run *run_shapes(const char *build, const char *mode, const char *const *env) {
  struct xt_run *run = xt_run(program("shapes", build), .args = XT_LIST(mode), .env = env);
  bool is_far = strcmp(build, "_far") == 0 || strcmp(build, "_huge") == 0;
  cr_expect_eq(printed(run, "far"), is_far, "%s", xt_describe(run));
  cr_expect_str_empty(run->err);
  return run;
}

Test(shapes, timed_calls_have_their_stacks_and_latencies) {
  for (size_t i = 0; i < XA_LENGTH(BUILDS); i++) {
    struct xt_run *run = run_shapes(BUILDS[i], "timed", XT_LIST(ALL_TIMED));
    struct xt_profiles *profiles = xt_profiles(run);
    int64_t rounds = printed(run, "rounds");
    expect_counts(profiles, rounds, "calls", BUILDS[i]);
    expect_counts(profiles, rounds, "latency-samples", BUILDS[i]);
    xt_expect_sum(profiles, rounds, "calls", .stack = "main;returns_early;leaf");
    xt_expect_sum(profiles, 3 * rounds, "calls", .stack = "main;returns_midway;leaf");
    xt_expect_sum(profiles, rounds, "calls", .stack = "main;saves_many;leaf");
    xt_expect_sum(profiles, rounds, "calls", .stack = "main;adds_up;leaf");
    cr_expect_eq(xt_comment_sum(profiles, "abandoned_calls"), 0, "shapes%s", BUILDS[i]);
  }
}

Test(shapes, counts_stay_exact_from_timed_to_counted) {
  for (size_t i = 0; i < XA_LENGTH(BUILDS); i++) {
    struct xt_run *run = run_shapes(BUILDS[i], "counted", XT_LIST(SOON_COUNTED));
    struct xt_profiles *profiles = xt_profiles(run);
    expect_counts(profiles, printed(run, "rounds"), "calls", BUILDS[i]);
    xt_expect_at_least(profiles, 1, "calls", .function = "makes_quad", .label = "mode=counted");
  }
}

/* QEMU 7.2 faults when SVE reads the part of the loader's last page that lies beyond 4 KiB. */
Test(shapes, pages_may_be_larger) {
  if (!is_aarch64()) cr_skip_test("ARM32 has one size of page");
  if (!xt_is_qemu_7()) cr_skip_test("later versions of QEMU cannot change the size of a page");
  for (int page = 16384; page <= 65536; page *= 4) {
    struct xt_run *run =
        run_shapes("", "counted",
                   XT_LIST(SOON_COUNTED, "QEMU_CPU=cortex-a72", xt_format("QEMU_PAGESIZE=%d", page),
                           "PROFILING_HEAP_LIVE_ENABLED=true"));
    cr_expect_eq(printed(run, "page"), page);
    expect_counts(xt_profiles(run), printed(run, "rounds"), "calls", "");
  }
}

Test(shapes, a_forked_child_has_its_own_calls) {
  struct xt_run *run = run_shapes("", "forked", XT_LIST(ALL_TIMED));
  struct xt_profiles *profiles = xt_profiles(run);
  expect_counts(xt_of_process(profiles, run->pid), 200, "calls", "");
  expect_counts(xt_of_process(profiles, (pid_t)printed(run, "child")), 300, "calls", "");
}
