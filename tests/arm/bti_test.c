#include "tests/arm/common.h"

Test(bti, patched_code_stays_guarded) {
  struct xt_run *run = xt_run(program("intruder", ""), .env = XT_LIST(ALL_TIMED));
  cr_expect_str_eq(run->out, "stopped\n");
  xt_expect_sum(xt_profiles(run), 10, "calls", .stack = "main;guarded");
}

Test(bti, a_core_without_it_runs_the_same_code) {
  struct xt_run *run =
      xt_run(program("intruder", ""), .env = XT_LIST(ALL_TIMED, "QEMU_CPU=cortex-a72"));
  cr_expect_str_eq(run->out, "got in\n");
  xt_expect_sum(xt_profiles(run), 11, "calls", .stack = "main;guarded");
}
