#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define MS XA_MILLISECOND
#define CPU_ON "PROFILING_CPU_ENABLED=true"
/* No marker at the root. */
#define FROM_MAIN "[![]*;main;"

/* Time is charged at the next sample, and on a crowded machine the tick often misses a thread. */
#define expect_about(profiles, ms, ...) \
  xt_expect_between(profiles, (ms) * MS / 2, (ms) * MS * 3 / 2, "cpu-time", __VA_ARGS__)

static struct xt_run *run(const char *program, const char *scenario) {
  return xt_run(program, .args = XT_LIST(scenario), .env = XT_LIST(CPU_ON));
}

static int64_t printed(const struct xt_run *run, const char *key) {
  const char *found = strstr(run->out, key);
  cr_assert(found, "no %s in %s", key, run->out);
  return strtoll(found + strlen(key), NULL, 10);
}

/* The agent starts between exec and main, and takes its last reading a little after main. */
static struct xt_profiles *expect_true_total(struct xt_run *run) {
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_between(profiles, printed(run, "since_main="), printed(run, "since_exec=") * 105 / 100,
                    "cpu-time");
  cr_expect_str_empty(run->err);
  return profiles;
}

Test(cpu, is_off_by_default) {
  struct xt_run *quiet = xt_run("signal_user", .args = XT_LIST("inspecting"));
  cr_expect_not(xt_has_type(xt_profiles(quiet), "cpu-time"));
}

Test(cpu, time_goes_to_its_stack_and_thread) {
  struct xt_profiles *profiles = expect_true_total(run("workloads", "shares"));
  expect_about(profiles, 300, .glob = FROM_MAIN "*heavy;burn_us*");
  expect_about(profiles, 150, .under = "light;burn_us", .label = "thread name=helper");
  xt_expect_between(profiles, 5, 35, "cpu-samples", .under = "heavy");
}

Test(cpu, windows_add_up) {
  struct xt_profiles *profiles =
      expect_true_total(xt_run("workloads", .args = XT_LIST("shares"),
                               .env = XT_LIST(CPU_ON, "PROFILING_UPLOAD_PERIOD=100ms")));
  cr_expect_gt(profiles->count, 1);
  xt_expect_at_least(profiles, 1, "cpu-time", .stack = "[profile export]");
}

Test(cpu, time_with_signals_blocked_is_unsampled) {
  struct xt_profiles *profiles = expect_true_total(run("workloads", "blocking"));
  xt_expect_at_least(profiles, 200 * MS, "cpu-time", .stack = "[unsampled]",
                     .label = "thread name=masked");
  expect_about(profiles, 150, .under = "masked");
}

Test(cpu, short_threads_are_in_the_total) {
  cr_expect_eq(xt_losses(expect_true_total(run("workloads", "short_threads"))), 0);
}

Test(cpu, a_thread_without_a_timer_is_counted) {
  struct xt_profiles *profiles = xt_profiles(run("workloads", "without_timers"));
  cr_expect_eq(xt_comment_sum(profiles, "lost_cpu_timers"), 1);
  expect_about(profiles, 150, .stack = "[unsampled]", .label = "thread name=helper");
}

Test(cpu, samples_carry_labels_and_spans) {
  struct xt_profiles *profiles = xt_profiles(run("workloads", "labelled"));
  expect_about(profiles, 150, .label = "endpoint=/cart");
  expect_about(profiles, 150, .label = "span id=77");
  expect_about(profiles, 150, .label = "local root span id=11");
  expect_about(profiles, 150, .under = "labelled", .no_label = "span id");
}

Test(cpu, paused_time_is_left_out) {
  struct xt_profiles *profiles = xt_profiles(run("workloads", "pausing"));
  xt_expect_sum(profiles, 0, "cpu-time", .under = "heavy");
  expect_about(profiles, 150, .under = "light");
  xt_expect_between(profiles, 150 * MS, 290 * MS, "cpu-time");
}

Test(cpu, a_child_reports_only_its_own_time) {
  struct xt_run *parent = run("workloads", "forking");
  struct xt_profiles *child = xt_of_process(xt_profiles(parent), (pid_t)printed(parent, "child="));
  expect_about(child, 150, .under = "light");
  xt_expect_between(child, 150 * MS, 290 * MS, "cpu-time");
}

static void expect_whole_stacks_of_the_host(const char *program, const char *budget) {
  struct xt_profiles *profiles =
      xt_profiles(xt_run(program, .args = XT_LIST("calling"), .env = XT_LIST(CPU_ON, budget)));
  /* ARM32's tables do not describe prologues, which is all that these functions are. */
  int64_t percent = strcmp(xt_cpu(), "armhf") == 0 ? 50 : 80; /* The rest: start and exit. */
  xt_expect_at_least(profiles, xt_sum(profiles, "cpu-samples") * percent / 100, "cpu-samples",
                     .glob = FROM_MAIN "*calling*");
  xt_expect_sum(profiles, 0, "cpu-samples", .glob = "*;xa_*");
}

Test(cpu, samples_in_sleds_belong_to_the_function) {
  expect_whole_stacks_of_the_host("workloads", "PROFILING_OVERHEAD_BUDGET=off");
  expect_whole_stacks_of_the_host("workloads", "PROFILING_OVERHEAD_BUDGET=1");
}

Test(cpu, the_agent_is_hidden_inside_the_executable_too) {
  expect_whole_stacks_of_the_host("workloads_with_archive", "PROFILING_OVERHEAD_BUDGET=off");
}

Test(signals, sleeps_are_not_cut_short) {
  xt_expect_at_least(xt_profiles(run("signal_user", "sleeping")), 1, "cpu-samples");
}

Test(signals, sigwait_gets_all_of_the_hosts_and_none_of_ours) {
  cr_expect_str_empty(run("signal_user", "waiting")->err);
}

Test(signals, sigprof_stays_the_hosts) {
  expect_about(xt_profiles(run("signal_user", "profiling_itself")), 200, .under = "burn_us");
}

Test(signals, gives_way_with_one_warning) {
  const char *const *ways =
      XT_LIST("taking_early", "taking_by_sigaction", "taking_by_signal", "taking_unseen");
  for (; *ways; ways++) {
    const char *err = run("signal_user", *ways)->err;
    cr_expect(xt_count(err, "SIGURG") == 1 && xt_count(err, "\n") == 1, "%s: %s", *ways, err);
  }
}

Test(signals, resetting_every_action_does_not_end_sampling) {
  expect_about(xt_profiles(run("signal_user", "resetting")), 150, .under = "burn_us");
}

Test(signals, a_handlers_mask_does_not_end_sampling) {
  expect_about(xt_profiles(run("signal_user", "masking_in_a_handler")), 150, .under = "burn_us");
}

Test(signals, a_handlers_mask_does_not_start_a_blocked_threads_timer) {
  expect_about(xt_profiles(run("signal_user", "masking_while_suspended")), 150, .under = "burn_us");
}

Test(signals, a_child_without_fork_handlers_is_left_alone) {
  xt_skip_if_forks_are_fragile();
  cr_expect_str_empty(run("signal_user", "taking_in_a_bare_child")->err);
}

Test(signals, a_small_alternate_stack_is_not_overrun) {
  xt_run("signal_user", .args = XT_LIST("on_small_alternate_stack"),
         .env = XT_LIST(CPU_ON, "PROFILING_LATENCY_ENABLED=false"));
}

Test(signals, nothing_reaches_another_program) {
  xt_skip_if_emulated("emulated programs cannot exec");
  struct xt_run *parent = run("signal_user", "executing");
  cr_expect_str_eq(parent->out,
                   "blocked=0 pending=0 default=1\n"
                   "blocked=0 pending=0 default=0\n"
                   "blocked=1 pending=0 default=1\n");
  cr_expect_str_empty(parent->err);
  expect_about(xt_profiles(parent), 150, .under = "executing;burn_us");
}
