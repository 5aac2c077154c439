/* The ways in which the agent gets into a process, once or twice. */
#include "tests/linking/expect.h"

static void expect_plugin_profiled(const struct xt_profiles *profiles) {
  xt_expect_sum(profiles, 5, XA_TYPE_CALLS, .function = "plugin_step");
  cr_expect_eq(xt_comment_sum(profiles, XA_KEY_EXITING), 1);
}

static struct xt_run *run_with_plugin(const char *program, const char *plugin) {
  return xt_run(program, .args = XT_LIST(xt_path(plugin)), .env = XT_EVERYTHING_ON);
}

Test(loading, shared_library) {
  expect_app_profiled(xt_run("app", .env = XT_EVERYTHING_ON));
}

Test(loading, archive) {
  expect_app_profiled(xt_run("app_with_archive", .env = XT_EVERYTHING_ON));
}

Test(loading, preloaded) {
  expect_app_profiled(xt_run("app_alone", .env = XT_EVERYTHING_ON, .preload = true));
}

Test(loading, archive_and_preloaded) {
  expect_app_profiled(xt_run("app_with_archive", .env = XT_EVERYTHING_ON, .preload = true));
}

Test(loading, program_and_plugin_share_the_library) {
  struct xt_profiles *profiles = expect_app_profiled(run_with_plugin("app", "libplugin.so"));
  expect_plugin_profiled(profiles);
  xt_expect_sum(profiles, 5, XA_TYPE_CALLS, .function = "plugin_step", .label = "from=plugin");
}

Test(loading, a_second_copy_passes_its_calls_to_the_first) {
  struct xt_profiles *profiles =
      expect_app_profiled(run_with_plugin("app_with_archive", "libplugin.so"));
  xt_expect_sum(profiles, 5, XA_TYPE_ALLOC_SAMPLES, .under = "plugin_step", .label = "from=plugin");
  expect_plugin_profiled(profiles);
}

static void expect_profiled_but_for_the_heap(struct xt_run *run) {
  expect_plugin_profiled(xt_profiles(run));
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
  xt_expect_contains(run->err, "malloc");
}

Test(loading, only_a_plugin_has_the_library_and_is_closed) {
  expect_profiled_but_for_the_heap(run_with_plugin("app_alone", "libplugin.so"));
}

Test(loading, only_a_plugin_has_the_archive_and_is_closed) {
  expect_profiled_but_for_the_heap(run_with_plugin("app_alone", "libplugin_with_archive.so"));
}

Test(loading, only_a_linked_library_has_it) {
  expect_profiled_but_for_the_heap(xt_run("library_user", .env = XT_EVERYTHING_ON));
}
