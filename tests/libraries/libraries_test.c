#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define TIME_ALL "PROFILING_OVERHEAD_BUDGET=off"
#define OPEN(plugin) xt_format("open %s", xt_path(plugin))

static struct xt_run *play(const char *host, const char *const *script) {
  struct xt_run *run = xt_run(host, .args = script,
                              .env = XT_LIST(TIME_ALL, "PROFILING_HEAP_LIVE_ENABLED=true",
                                             "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1"));
  cr_expect_str_empty(run->err, "%s", run->err);
  return run;
}

static bool first_two_lines_agree(const char *text) {
  size_t length = strcspn(text, "\n") + 1;
  return strncmp(text, text + length, length) == 0;
}

Test(libraries, one_that_the_program_links_is_profiled_under_preload) {
  struct xt_run *run = xt_run("linked", .preload = true, .env = XT_LIST(TIME_ALL));
  xt_expect_sum(xt_profiles(run), 100, "calls", .stack = "main;run;apple_leaf");
}

Test(libraries, one_linked_with_the_agent_is_seen_at_once) {
  const char *const *script = XT_LIST(OPEN("apple_linked.so"), "run 100", "close");
  for (const char *const *host = XT_LIST("host", "host_without_sleds"); *host; host++) {
    xt_expect_sum(xt_profiles(play(*host, script)), 100, "calls", .suffix = "run;apple_leaf");
  }
}

Test(libraries, a_plugin_brings_the_agent_into_a_host_without_it) {
  const char *open = OPEN("apple_linked.so");
  struct xt_run *run = xt_run("host_without_agent", .env = XT_LIST(TIME_ALL),
                              .args = XT_LIST(open, "run 100", "close", open, "run 20", "close"));
  xt_expect_sum(xt_profiles(run), 120, "calls", .suffix = "run;apple_leaf");
}

static void expect_found_unasked(const char *host, const char *plugin) {
  struct xt_run *run =
      xt_start(host, .args = XT_LIST(OPEN(plugin), "probe", "run 100"),
               .env = XT_LIST(TIME_ALL, "PROFILING_UPLOAD_PERIOD=200ms"), .interactive = true);
  xt_wait_until(xt_sum(xt_wait_for_profiles(run, 1), "calls", .function = "apple_probe") > 0);
  xt_send(run, "\n");
  xt_expect_sum(xt_profiles(xt_succeeded(xt_wait(run))), 100, "calls", .suffix = "run;apple_leaf");
}

Test(libraries, any_other_is_found_by_the_governor) {
  expect_found_unasked("host", "apple.so");
}

Test(libraries, two_copies_of_the_agent_count_a_plugin_once) {
  expect_found_unasked("host_with_archive", "apple_linked.so");
}

Test(libraries, older_clangs_need_no_flag) {
  const char *const *script = XT_LIST(OPEN("apple_clang14.so"), "look", "run 100", "close",
                                      OPEN("apple_clang16.so"), "look", "run 20");
  xt_expect_sum(xt_profiles(play("host", script)), 120, "calls", .suffix = "run;apple_leaf");
}

Test(libraries, one_reloaded_in_place_is_patched_again) {
  const char *open = OPEN("apple.so");
  struct xt_run *run = play(
      "host", XT_LIST(open, "look", "where", "run 100", "close", open, "look", "where", "run 20"));
  cr_expect(xt_emulated() || first_two_lines_agree(run->out), "%s", run->out);
  xt_expect_sum(xt_profiles(run), 120, "calls", .suffix = "run;apple_leaf");
}

Test(libraries, another_at_the_same_address_keeps_its_own_names) {
  struct xt_run *run =
      play("host", XT_LIST(OPEN("apple_linked.so"), "where", "run 100", "leak 3", "close",
                           OPEN("melon_linked.so"), "where", "run 20", "leak 2", "close"));
  cr_expect(xt_emulated() || first_two_lines_agree(run->out), "%s", run->out);
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 100, "calls", .function = "apple_leaf");
  xt_expect_sum(profiles, 20, "calls", .function = "melon_leaf");
  xt_expect_sum(profiles, 3000, "heap-live-size", .under = "apple_leak");
  xt_expect_sum(profiles, 2000, "heap-live-size", .under = "melon_leak");
}

Test(libraries, nothing_is_written_where_one_was) {
  struct xt_run *run =
      play("host", XT_LIST(OPEN("apple.so"), "look", "call __xray_patch", "watch"));
  cr_expect_str_eq(run->out, "__xray_patch: 1\nuntouched\n");
}

Test(libraries, many_loads_at_new_addresses_take_no_more_functions) {
  int loads = xt_emulated() ? 30 : 300; /* QEMU translates the library anew each time. */
  struct xt_run *run = xt_run("host", .env = XT_LIST(TIME_ALL),
                              .args = XT_LIST(xt_format("repeat %d", loads),
                                              OPEN("apple_linked.so"), "run 10", "displace"));
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 10 * loads, "calls", .suffix = "run;apple_leaf");
  cr_expect_eq(xt_losses(profiles), 0, "%s", xt_dump(profiles, "calls"));
  /* A sample for each load would mean a set of functions for each load. */
  cr_expect_eq(xt_select(xt_last(profiles), "calls", .function = "apple_leaf").count, 1);
  int64_t growth = atoll(xt_comment(xt_last(profiles), XA_KEY_AGENT_MEMORY)) -
                   atoll(xt_comment(xt_window(profiles, 0), XA_KEY_AGENT_MEMORY));
  cr_expect_lt(growth, 256 * 1024, "grew by %jd bytes", (intmax_t)growth);
}

Test(libraries, a_file_replaced_on_disk_gives_right_names_or_none) {
  const char *folder = xt_temp_dir();
  xt_run("cp",
         .args = XT_LIST("-L", xt_path("apple_linked.so"), xt_format("%s/plugin.so", folder)));
  xt_run("cp", .args = XT_LIST("-L", xt_path("melon_linked.so"), xt_format("%s/new.so", folder)));
  struct xt_run *run = xt_run("host", .directory = folder, .env = XT_LIST(TIME_ALL),
                              .args = XT_LIST("open ./plugin.so", "run 100", "rename new.so",
                                              "close", "open ./plugin.so", "run 20"));
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 20, "calls", .function = "melon_leaf");
  xt_expect_sum(profiles, 100, "calls", .glob = "*;0x*;0x*");
}

Test(libraries, globs_follow_a_library_that_moves) {
  const char *open = OPEN("apple_linked.so");
  struct xt_run *run = xt_run("host", .args = XT_LIST(open, "run 5", "displace", open, "run 5"),
                              .env = XT_LIST("PROFILING_FUNCTIONS_IGNORED=*_leaf"));
  xt_expect_sum(xt_profiles(run), 2, "calls", .function = "run");
  xt_expect_sum(xt_profiles(run), 0, "calls", .function = "apple_leaf");
}

Test(libraries, are_found_without_proc) {
  xt_skip_if_emulated("QEMU has threads, and so cannot enter a namespace");
  char *folder = xt_format("%s", xt_path("apple.so"));
  *strrchr(folder, '/') = '\0';
  struct xt_run *run = xt_try("host", .directory = folder, .env = XT_LIST(TIME_ALL),
                              .args = XT_LIST("hide-proc", "open ./apple.so", "look", "run 100"));
  if (run->status == 77) cr_skip_test("no user namespaces here");
  xt_expect_sum(xt_profiles(xt_succeeded(run)), 100, "calls", .suffix = "run;apple_leaf");
}

Test(libraries, constructors_may_fork_and_patch) {
  struct xt_run *run = xt_expect_unharmed("host", .args = XT_LIST(OPEN("busy_linked.so"), "close"));
  cr_expect_eq(xt_count(run->out, "child 0, objects 2, patch 1, unpatch 1\n"), 2, "%s", run->out);
  xt_expect_sum(xt_profiles(run), 10, "calls", .function = "busy_leaf");
}

Test(libraries, come_and_go_during_patching_and_export) {
  struct xt_run *run =
      xt_expect_unharmed("storm",
                         .args = XT_LIST("churn", xt_path("apple_linked.so"),
                                         xt_path("melon_linked.so"), xt_path("apple_clang16.so")),
                         .env = XT_LIST("PROFILING_OVERHEAD_BUDGET=0.1"));
  xt_expect_sum(xt_profiles(run), 100 * 2000, "calls", .function = "melon_leaf");
}

Test(libraries, a_child_that_inherits_the_loaders_lock_is_profiled) {
  xt_skip_if_forks_are_fragile();
  struct xt_run *run = xt_expect_unharmed("storm", .args = XT_LIST("fork-beside-walk"));
  cr_expect_str_eq(run->out, "child: 0\n");
  xt_expect_sum(xt_profiles(run), 100, "calls", .function = "in_child");
}

Test(libraries, a_thread_may_fork_while_it_holds_the_loaders_lock) {
  cr_expect_str_eq(xt_run("storm", .args = XT_LIST("fork-inside-walk"))->out, "child: 0\n");
}

Test(objects, patching_all_leaves_out_a_library_until_the_program_knows_of_objects) {
  const char *const *start = XT_LIST(OPEN("apple.so"), "handle", "call __xray_patch", "run 3");
  const char *const *rest = XT_LIST("events", "look", "call __xray_patch", "run 4", "events");
  struct xt_run *run = play("host", xt_join(start, rest));
  cr_expect_str_eq(run->out, "__xray_patch: 1\n__xray_patch: 1\nobject 1: 5\n");
}

Test(objects, a_library_may_register_itself) {
  const char *open = OPEN("lemon_shared.so");
  struct xt_run *run = xt_expect_unharmed(
      "host", .args = XT_LIST("handle", open, "call __xray_patch", "run 3", "close", open, "run 10",
                              "call __xray_patch", "run 1", "events", "call __xray_num_objects"));
  cr_expect_str_eq(run->out,
                   "registered as 1\n__xray_patch: 1\nderegistered: 1\n"
                   "registered as 2\n__xray_patch: 1\nobject 1: 4\nobject 2: 2\n"
                   "__xray_num_objects: 3\nderegistered: 1\n");
  xt_expect_sum(xt_profiles(run), 14, "calls", .function = "lemon_leaf");
}

Test(objects, numbers_outlast_255_loads_and_patch_premain_covers_each) {
  struct xt_run *run = xt_run(
      "host", .env = XT_LIST("XRAY_OPTIONS=patch_premain=true"),
      .args = XT_LIST("handle", "repeat 260", OPEN("lemon_shared.so"), "run 1", "close", "events"));
  cr_expect_eq(xt_count(run->out, "deregistered: 1\n"), 260);
  xt_expect_contains(run->out, "object 5: 4\nobject 6: 2\n");
  xt_expect_contains(run->out, "object 255: 2\n");
}
