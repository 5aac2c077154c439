#include <string.h>

#include "tests/support/support.h"

#define EVERY_ALLOCATION "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1"
/* No marker at the root. */
#define FROM_MAIN "[![]*;main;"
#define expect_count(profiles, count, pattern) \
  xt_expect_sum(profiles, count, "alloc-samples", .glob = pattern)

static bool is_arm32(void) {
  return strcmp(xt_cpu(), "armhf") == 0;
}

static void expect_shapes(const char *program) {
  struct xt_profiles *profiles = xt_profiles(xt_run(program, .env = XT_LIST(EVERY_ALLOCATION)));
  expect_count(profiles, 1, FROM_MAIN "variadic;dynamic;realigned;large;allocate");
  expect_count(profiles, 1, "\\[truncated];recurse;*;recurse;allocate");
  expect_count(profiles, 1, FROM_MAIN "signalling;*;on_signal;allocate");
  expect_count(profiles, 1, "*;on_smallest_stack;allocate");
  expect_count(profiles, 0, "\\[truncated]*on_smallest_stack*");
  expect_count(profiles, 300, "*on_fiber;allocate");
  expect_count(profiles, 1, "\\[truncated];below_generated_code;allocate");
  expect_count(profiles, 1, "\\[truncated];with_spoilt_return_address;allocate");
  expect_count(profiles, 1,
               is_arm32() ? FROM_MAIN "call_without_tables;below_bare_code;allocate"
                          : "\\[truncated];call_without_tables;below_bare_code;allocate");
  expect_count(profiles, 1, FROM_MAIN "through_libc;*strdup");
  expect_count(profiles, 1, FROM_MAIN "through_libc;*_IO_file_doallocate");
  expect_count(profiles, 1, FROM_MAIN "through_libc;*qsort*;compare;allocate");
  expect_count(profiles, 0, "*;xa_*");
}

Test(unwind, frames_of_every_shape) {
  expect_shapes("shapes");
}

Test(unwind, hardened_and_with_the_agent_inside_the_executable) {
  expect_shapes("shapes_hardened");
}

/* Which on ARM32 means without tables. */
Test(unwind, with_the_compilers_default_flags) {
  expect_shapes("shapes_by_default");
}

Test(unwind, frames_of_every_shape_are_unharmed) {
  xt_expect_unharmed("shapes");
}

Test(unwind, while_threads_throw_load_trace_and_fork) {
  struct xt_profiles *profiles = xt_profiles(
      xt_expect_unharmed("storm", .args = XT_LIST(xt_path("apple.so"), xt_path("melon.so")),
                         .env = XT_LIST("PROFILING_UPLOAD_PERIOD=60")));
  expect_count(profiles, 150, FROM_MAIN "use_plugin;enter_plugin;in_apple");
  expect_count(profiles, 150, FROM_MAIN "use_plugin;enter_plugin;in_melon");
}
