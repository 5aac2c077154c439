/* Names in the profiles of real runs, and what `go tool pprof` makes of them. */
#include <glob.h>

#include "tests/support/support.h"

#define EVERY_ALLOCATION XT_LIST("PROFILING_ALLOCATION_SAMPLING_DISTANCE=1")
#define FULL_STACK "main;shop::restock<int>(int);shop::reserve(int)"

static const char *copy_of(const char *program, const char *option) {
  const char *copy = xt_format("%s/copy", xt_temp_dir());
  xt_run("/usr/lib/llvm-19/bin/llvm-objcopy", .args = XT_LIST(option, xt_path(program), copy));
  return copy;
}

static const char *only_profile(const struct xt_run *run) {
  glob_t found;
  cr_assert_eq(glob(xt_format("%s/*.pb.gz", run->output_dir), 0, NULL, &found), 0);
  const char *path = xt_format("%s", found.gl_pathv[0]);
  globfree(&found);
  return path;
}

Test(symbols, stacks_have_demangled_and_inlined_functions) {
  struct xt_run *run = xt_run("shop_lld_pie", .env = EVERY_ALLOCATION, .preload = true);
  xt_expect_sum(xt_profiles(run), 7000, "alloc-size", .suffix = FULL_STACK);
}

Test(symbols, a_deleted_executable_keeps_its_names) {
  xt_skip_if_emulated("QEMU reopens /proc/self/exe by its path");
  static const char *const options[] = {"--keep-file-symbols",
                                        "--remove-section=.note.gnu.build-id"};
  for (size_t i = 0; i < XA_LENGTH(options); i++) {
    struct xt_run *run = xt_run(copy_of("shop_lld_pie", options[i]), .args = XT_LIST("delete"),
                                .env = EVERY_ALLOCATION, .preload = true);
    xt_expect_sum(xt_profiles(run), 7000, "alloc-size", .suffix = FULL_STACK);
  }
}

Test(symbols, pprof_names_stripped_code_from_the_unstripped_binary) {
  xt_skip_if_emulated("the other linkers' builds are native");
  static const char *const programs[] = {"shop_lld_pie", "shop_lld_no-pie", "shop_bfd_pie",
                                         "shop_bfd_no-pie"};
  for (size_t i = 0; i < XA_LENGTH(programs); i++) {
    struct xt_run *run =
        xt_run(copy_of(programs[i], "--strip-all"), .env = EVERY_ALLOCATION, .preload = true);
    xt_expect_sum(xt_profiles(run), 0, "alloc-size", .under = "main");
    const char *report = xt_run("go", .args = XT_LIST("tool", "pprof", "-top", "-symbolize=local",
                                                      xt_path(programs[i]), only_profile(run)))
                             ->out;
    xt_expect_contains(report, " main\n");
    xt_expect_contains(report, "restock");
  }
}
