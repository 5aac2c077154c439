#include "tests/arm/common.h"

/* ARM32's tables cannot describe a function that has no frame, so there its caller comes next. */
Test(unwinding, every_unwinder_sees_through_a_trampoline) {
  const char *callers = is_aarch64() ? "host_subject host_caller main" : "host_caller main";
  const char *stack =
      is_aarch64() ? "main;host_caller;host_subject;handler" : "main;host_caller;handler";
  for (const char *const *build = XT_LIST("", "_14", "_16", "_hardened", "_far"); *build; build++) {
    struct xt_run *run = xt_run(program("unwinding", *build),
                                .env = XT_LIST("PROFILING_ALLOCATION_SAMPLING_DISTANCE=1"));
    cr_expect_str_eq(run->out,
                     xt_format("event 0: %s\nevent 1: %s\ncaught 0\ncaught 1\n", callers, callers),
                     "%s", xt_describe(run));
    xt_expect_sum(xt_profiles(run), 1000 + 1001, "alloc-size", .suffix = stack);
  }
}
