/* QEMU delivers signals only between the blocks that it translates. Here each is one instruction,
 * so signals land all over the sleds, stubs and trampolines. */
#include "tests/arm/common.h"

static void expect_exact_and_whole(const char *build, const char *mode, const char *budget) {
  /* Bound at once: a sample inside the loader's lazy binding is cut short, and is in no sled. */
  struct xt_run *run = xt_run(program("interrupted", build), .args = XT_LIST(mode),
                              .env = XT_LIST(budget, "QEMU_SINGLESTEP=1", "PROFILING_CPU_ENABLED=1",
                                             "PROFILING_UPLOAD_TIMEOUT=100", "LD_BIND_NOW=1"));
  struct xt_profiles *profiles = xt_profiles(run);
  cr_expect_gt(printed(run, "signals"), 20);
  xt_expect_sum(profiles, printed(run, "calls"), "calls", .function = "subject");
  xt_expect_at_least(profiles, 5, "cpu-samples", .under = "main;call_many");
  /* Whatever is under the loop is there by way of main. */
  xt_expect_sum(profiles, xt_sum(profiles, "cpu-samples", .under = "subject"), "cpu-samples",
                .glob = "*main;*subject*");
  /* ARM32's tables do not describe prologues and epilogues, and much of its libc has none. */
  int64_t most_cut = is_aarch64() ? 0 : xt_sum(profiles, "cpu-samples") / 2;
  xt_expect_between(profiles, 0, most_cut, "cpu-samples", .glob = "*truncated*");
}

Test(interrupted, counting_near) {
  expect_exact_and_whole("", "counted", SOON_COUNTED);
}

Test(interrupted, counting_far) {
  expect_exact_and_whole("_far", "counted", SOON_COUNTED);
}

Test(interrupted, timing) {
  expect_exact_and_whole("", "timed", ALL_TIMED);
}
