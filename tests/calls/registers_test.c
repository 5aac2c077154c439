/* A sled changes no register, and not errno. The program checks the values. */
#include "tests/calls/common.h"

static struct xt_profiles *expect_checks(struct xt_run *run, int64_t rounds) {
  struct xt_profiles *profiles = xt_profiles(run);
  cr_expect_eq(reported(run, "spoiled"), 1, "the agent never left its hooks");
  expect_exact_calls(profiles, rounds, "doubles");
  expect_exact_calls(profiles, rounds, "extended_pair");
  expect_exact_calls(profiles, rounds, "mixed");
  return profiles;
}

Test(registers, survive_a_threads_first_call) {
  expect_checks(xt_run(PLAY("registers", "first_calls", ALL_TIMED)), 1);
}

Test(registers, survive_every_way_out_of_the_hooks) {
  expect_checks(xt_run(PLAY("registers", "every_event", ALL_TIMED)), 1);
}

Test(registers, survive_the_meter_and_the_counters) {
  struct xt_run *run = xt_run(PLAY("registers", "hot", NO_BUDGET, "TIMES=20000"));
  xt_expect_at_least(expect_checks(run, 20001), 1, "calls", .label = "mode=counted");
}
