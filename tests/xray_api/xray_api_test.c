#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define TIME_ALL "PROFILING_OVERHEAD_BUDGET=off"
#define PREMAIN "XRAY_OPTIONS=verbosity=0:patch_premain=true"
#define BRANCH_EVENTS "branch:0 leaf:0 leaf:1 branch:1 "

static const char *const *const WITH_STOCK =
    XT_LIST("scenes_stock_and_library", "scenes_stock_and_archive", "scenes_stock");

static struct xt_run *expect_output(const char *program, const char *scene, const char *const *env,
                                    const char *expected) {
  struct xt_run *run = xt_run(program, .args = XT_LIST(scene), .env = env);
  cr_expect(strcmp(run->out, expected) == 0 && !*run->err, "expected:\n%s\nfrom %s", expected,
            xt_describe(run));
  return run;
}

/* With the profiler off and on. Returns the profile. */
static struct xt_profiles *expect_ours(const char *program, const char *scene, const char *setting,
                                       const char *expected) {
  expect_output(program, scene, XT_LIST(setting, "PROFILING_ENABLED=false"), expected);
  return xt_profiles(expect_output(program, scene, XT_LIST(setting), expected));
}

/* Debian has Clang's runtime for this machine only. */
static struct xt_profiles *expect_as_stock(const char *scene, const char *setting,
                                           const char *expected) {
  if (!xt_emulated()) {
    struct xt_run *stock = xt_run("scenes_stock", .args = XT_LIST(scene), .env = XT_LIST(setting));
    cr_expect_str_eq(stock->out, expected);
    expect_output("scenes_archive", scene, XT_LIST(setting), expected);
  }
  return expect_ours("scenes", scene, setting, expected);
}

#define PATCHING                                \
  "=1\n=1\n" BRANCH_EVENTS "=1\n" BRANCH_EVENTS \
  "=1\nbranch:0 branch:1 =1\n=1\nleaf:0 "       \
  "leaf:1 =1\n=1\n"

Test(as_stock, patches_all_or_one_and_the_profile_goes_on) {
  struct xt_profiles *profiles = expect_as_stock("patching", TIME_ALL, PATCHING);
  xt_expect_sum(profiles, 8, "calls", .stack = "main;branch;leaf");
  xt_expect_sum(profiles, 8, "latency-samples", .function = "branch");
}

Test(as_stock, refuses_ids_out_of_range_and_numbers_event_types) {
  expect_as_stock("limits", TIME_ALL, "330 111 330 010");
}

Test(as_stock, passes_the_first_argument) {
  expect_as_stock("arguments", TIME_ALL,
                  "logged:3 logged:1 =1 logged:3(6) logged:1 leaf:0 leaf:1 =1 logged:3 logged:1 ");
}

Test(as_stock, reports_a_tail_call) {
  expect_as_stock("tail_call", TIME_ALL, "tail:0 tail:2 leaf:0 leaf:1 ");
}

Test(as_stock, delivers_custom_and_typed_events) {
  if (strcmp(xt_cpu(), "armhf") == 0) cr_skip_test("Clang has no event sleds for this CPU");
  expect_as_stock("events", TIME_ALL, "=1 =1 custom(abc) typed(7,ab) =1 typed(7,de) =1 ");
}

Test(as_stock, patches_before_main_if_asked) {
  expect_as_stock("premain", PREMAIN, BRANCH_EVENTS);
  expect_as_stock("premain", PREMAIN " patch_premain=0", "");
}

Test(as_stock, lets_a_handler_patch) {
  expect_as_stock("patching_handler", TIME_ALL, "branch:0 =1 leaf:0 leaf:1 =1 branch:1 =1 ");
}

Test(as_stock, gives_every_event_of_a_function_that_the_governor_counts) {
  struct xt_profiles *profiles =
      expect_as_stock("hot", "PROFILING_OVERHEAD_BUDGET=0.01", "100000 100000");
  xt_expect_sum(profiles, 300000, "calls", .function = "leaf");
  xt_expect_at_least(profiles, 1, "calls", .function = "leaf", .label = "mode=counted");
}

Test(api, ids_are_those_of_llvm_xray) {
  const char *map =
      xt_run("llvm-xray-19", .args = XT_LIST("extract", "-s", xt_path("from_c")))->out;
  char *lines = xt_format("%s", xt_run("from_c", .args = XT_LIST("ids"))->out);
  cr_assert_eq(xt_count(lines, "\n"), 3);
  for (char *name; (name = strsep(&lines, " ")) && lines;) {
    const char *record = strstr(map, xt_format("function-name: %s,", name));
    cr_assert(record, "no %s in:\n%s", name, map);
    while (record[-1] != '\n') record--;
    cr_expect_eq(atoi(strstr(record, "id: ") + 4), atoi(strsep(&lines, "\n")), "%s", name);
  }
}

Test(api, a_handler_may_take_a_backtrace) {
  expect_ours("scenes", "backtraces", TIME_ALL, "0:1 1:1 ");
}

Test(api, a_handler_may_throw) {
  struct xt_profiles *profiles =
      expect_ours("scenes", "throwing", TIME_ALL, "caught:0 caught:1 returned");
  xt_expect_sum(profiles, 3, "calls", .stack = "main;branch");
}

Test(api, a_handler_may_use_any_register_and_libc) {
  expect_ours("from_c", "registers", TIME_ALL, "errno 0: 385 2341 1.5 114 9 handled");
}

Test(api, loses_no_call_while_handlers_and_patches_change) {
  struct xt_run *run = xt_run("scenes", .args = XT_LIST("racing"));
  xt_expect_sum(xt_profiles(run), atoll(run->out), "calls", .function = "leaf");
}

Test(api, serves_each_object) {
  expect_ours("from_c", "objects", TIME_ALL,
              "2 1 0 1 1 c8000005 =1\n=1\n1.1:0 1.1:1 =1\n=1\n1.1:0 1.1:1 =1\n=3\n=3\n=3\n");
}

Test(api, is_uninitialised_without_sleds) {
  expect_ours("no_sleds", "", TIME_ALL, "0 0 3 0");
}

Test(api, declines_log_modes_with_one_message) {
  struct xt_run *by_call = xt_run("scenes", .args = XT_LIST("log_mode"));
  struct xt_run *by_option =
      xt_run("scenes", .args = XT_LIST("premain"), .env = XT_LIST(PREMAIN ",xray_mode=xray-basic"));
  cr_expect_str_eq(by_call->out, "11");
  cr_expect_str_eq(by_option->out, BRANCH_EVENTS);
  cr_expect_eq(xt_count(by_call->err, "log-file modes"), 1, "%s", by_call->err);
  cr_expect_eq(xt_count(by_option->err, "log-file modes"), 1, "%s", by_option->err);
}

static struct xt_run *run_with_stock(const char *program, const char *scene, const char *setting) {
  xt_skip_if_emulated("Debian has Clang's runtime for this machine only");
  return xt_run(program, .args = XT_LIST(scene), .env = XT_LIST(setting),
                .preload = strcmp(program, "scenes_stock") == 0);
}

Test(beside_stock, profiles_while_it_sleeps) {
  for (const char *const *program = WITH_STOCK; *program; program++) {
    struct xt_run *run = run_with_stock(*program, "premain", TIME_ALL);
    cr_expect_str_empty(run->err, "%s", run->err);
    xt_expect_sum(xt_profiles(run), 1, "calls", .stack = "main;branch;leaf");
  }
}

Test(beside_stock, gives_way_when_it_wakes) {
  for (const char *const *program = WITH_STOCK; *program; program++) {
    cr_expect_str_eq(run_with_stock(*program, "patching", TIME_ALL)->out, PATCHING);
    struct xt_run *run = run_with_stock(*program, "racing", "PROFILING_OVERHEAD_BUDGET=0.01");
    cr_expect_eq(xt_count(run->err, "woken Clang's own XRay runtime"), 1, "%s", run->err);
    cr_expect_gt(xt_comment_sum(xt_profiles(run), "lost_functions"), 5);
  }
}

Test(beside_stock, counts_what_it_took_before_main) {
  for (const char *const *program = WITH_STOCK; *program; program++) {
    struct xt_run *run = run_with_stock(*program, "premain", PREMAIN);
    cr_expect_str_eq(run->out, BRANCH_EVENTS);
    xt_expect_contains(run->err, "another runtime's");
    cr_expect_gt(xt_comment_sum(xt_profiles(run), "lost_functions"), 5);
  }
}
