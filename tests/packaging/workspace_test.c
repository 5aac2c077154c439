/* Builds examples/bazel with a second Bazel, and with the toolchain that Bazel finds by itself. */
#include <libgen.h>
#include <stdlib.h>

#include "exporter/profile/names.h"
#include "tests/support/support.h"

static const char *example_in_checkout(void) {
  char *makefile = xt_keep(realpath(xt_path("examples/make/Makefile"), NULL));
  cr_assert_not_null(makefile);
  return xt_format("%s/bazel", dirname(dirname(makefile)));
}

Test(workspace, another_one_can_depend_on_this) {
  const char *output = xt_temp_dir();
  const char *const *startup =
      XT_LIST("--batch", xt_format("--output_user_root=%s", output),
              "--host_jvm_args=-XX:TieredStopAtLevel=1", "--host_jvm_args=-XX:+UseSerialGC");
  const char *const *build =
      XT_LIST("build", ":greeter", xt_format("--symlink_prefix=%s/", output),
              "--experimental_no_product_name_out_symlink",
              "--copt=-fxray-instrument", /* Must not reach the agent. */
              /* These two only save time. */
              "--spawn_strategy=local", "--per_file_copt=exporter/,settings/@-O0");
  xt_run("bazel", .args = xt_join(startup, build), .directory = example_in_checkout(),
         .env = XT_LIST("CC=clang-19"), .time_limit_ns = 8 * XT_PATIENCE);
  struct xt_run *run = xt_run(xt_format("%s/bin/greeter", output));
  cr_expect_str_eq(run->err, "");
  xt_expect_sum(xt_profiles(run), 1, XA_TYPE_CALLS, .stack = "main;greet");
  xt_expect_sum(xt_profiles(run), 2, XA_TYPE_CALLS);
}
