/* Profiles that released versions wrote must go on opening, and today's must use the same names.
 * So the names are spelled out here, and not taken from the code. */
#include "tests/support/support.h"

#define FROM_0_1_0 "testdata/0.1.0.pb.gz"

static struct xt_profiles *open_profile(const char *name) {
  size_t size;
  const char *bytes = xt_read_file(xt_path(name), &size);
  struct xt_profiles *profiles = xt_alloc(sizeof *profiles);
  xt_profiles_add(profiles, bytes, size);
  return profiles;
}

/* What follows from every_type.c, whichever version profiled it. */
static void expect_every_type(const struct xt_profiles *profiles) {
  xt_expect_sum(profiles, 20000000, "calls", .function = "tick");
  xt_expect_sum(profiles, 3, "calls", .stack = "main;stall", .label = "thread name=shop");
  xt_expect_sum(profiles, 10, "calls", .stack = "main;keep", .label = "endpoint=/cart");
  xt_expect_sum(profiles, 50, "calls", .function = "count_down", .label = "mode=estimated");
  xt_expect_sum(profiles, 3, "latency-samples", .stack = "stall", .label = "latency");
  xt_expect_sum(profiles, 100, "alloc-samples", .function = "churn");
  xt_expect_sum(profiles, 10000, "alloc-size", .function = "churn");
  xt_expect_sum(profiles, 10, "heap-live-samples", .function = "keep");
  xt_expect_sum(profiles, 10000, "heap-live-size", .function = "keep", .label = "age");
  xt_expect_at_least(profiles, 1, "cpu-time", .label = "span id=7");
  for (const char *const *label =
           XT_LIST("end_timestamp_ns", "thread id", "span id=7", "local root span id=9");
       *label; label++) {
    cr_expect_eq(xt_select(profiles, "slow-calls", .function = "stall", .label = *label).count, 3,
                 "%s", *label);
  }
}

Test(version_0_1_0, has_its_totals) {
  struct xt_profiles *profiles = open_profile(FROM_0_1_0);
  expect_every_type(profiles);
  xt_expect_sum(profiles, 20000164, "calls");
  xt_expect_sum(profiles, 19777586, "calls", .label = "mode=counted");
  xt_expect_sum(profiles, 3855481596, "wall-time");
  xt_expect_sum(profiles, 222578, "latency-samples");
  xt_expect_sum(profiles, 3985046302, "slow-calls");
  xt_expect_sum(profiles, 26, "cpu-samples");
  xt_expect_sum(profiles, 285243630, "cpu-time");
  xt_expect_sum(profiles, 110, "alloc-samples");
  xt_expect_sum(profiles, 20000, "alloc-size");
  xt_expect_sum(profiles, 10, "heap-live-samples");
  xt_expect_sum(profiles, 10000, "heap-live-size", .label = "age=2");
  cr_expect_str_eq(xt_comment(profiles, "agent_version"), "0.1.0");
}

Test(version_0_1_0, is_shown_by_the_command) {
  const char *summary =
      xt_run("cli/xray-agent", .args = XT_LIST("summary", xt_path(FROM_0_1_0)))->out;
  for (const char *const *part = XT_LIST("shop", "20,000,000", "125 ms", "197 ms", "9.77 KiB");
       *part; part++) {
    xt_expect_contains(summary, *part);
  }
}

Test(version_0_1_0, has_no_type_or_unit_that_is_gone_today) {
  struct xt_profiles *today = xt_profiles(xt_run(
      "every_type", .env = XT_LIST("PROFILING_CPU_ENABLED=true", "PROFILING_HEAP_LIVE_ENABLED=true",
                                   "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1",
                                   "PROFILING_FUNCTIONS_TIMED=keep,stall")));
  expect_every_type(today);
  const struct xa_profile *then = open_profile(FROM_0_1_0)->windows[0], *now = today->windows[0];
  for (size_t i = 0; i < then->sample_type_count; i++) {
    const char *type = xa_profile_text(then, then->sample_types[i].type);
    int index = xa_profile_find_type(now, type);
    cr_assert_geq(index, 0, "%s is gone", type);
    cr_expect_str_eq(xa_profile_text(now, now->sample_types[index].unit),
                     xa_profile_text(then, then->sample_types[i].unit));
  }
}
