#include <signal.h>

#include "tests/cli/cli.h"

Test(run, profiles_a_program_whether_it_has_the_agent_or_not) {
  for (const char *const *name = XT_LIST("patient", "unlinked", "archived"); *name; name++) {
    const char *folder = xt_format("%s/new/folder", xt_temp_dir());
    struct xt_run *run = cli("run", "-o", folder, xt_path(*name));
    expect_failure(run, 3, xt_format(" of %s, pid ", *name));
    xt_expect_contains(run->err, "Live heap: 8.");
    cr_expect_str_empty(run->out);
    struct xt_profiles *profiles = xt_profiles_in(folder);
    xt_expect_between(profiles, 8 << 20, 9 << 20, "heap-live-size", .function = "keep_memory");
    xt_expect_sum(profiles, 1, "calls", .function = "keep_memory");
    cr_expect(xt_has_type(profiles, "cpu-time"));
  }
}

Test(run, sums_up_this_run_alone) {
  const char *folder = xt_temp_dir();
  cli("run", "-o", folder, xt_path("unlinked"));
  xt_expect_contains(cli("run", "-o", folder, xt_path("patient"))->err, " of patient, pid ");
}

Test(run, passes_on_signals_and_the_exit_status) {
  struct xt_run *run = xt_start(XRAY_AGENT, .args = XT_LIST("run", xt_path("patient"), "wait"));
  xt_wait_for_output(run, "waiting after 0\n");
  const int signals[] = {SIGINT, SIGHUP, SIGUSR1, SIGQUIT};
  for (size_t i = 0; i < XA_LENGTH(signals); i++) {
    xt_signal(run, signals[i]);
    xt_wait_for_output(run, xt_format("waiting after %d\n", signals[i]));
  }
  expect_failure(xt_stop(run, SIGTERM), 42, "Live heap");
  cr_expect_eq(xt_count(run->out, "waiting"), 5);
}

Test(run, ctrl_c_reaches_the_command_once) {
  const char *line = xt_format("exec %s run %s wait", xt_path(XRAY_AGENT), xt_path("patient"));
  struct xt_run *run =
      xt_start("script", .args = XT_LIST("-qec", line, "/dev/null"), .interactive = true);
  xt_wait_for_output(run, "waiting after 0");
  xt_send(run, "\003");
  xt_wait_for_output(run, "waiting after 2");
  xt_send(run, "\034");
  xt_wait_for_output(run, "waiting after 3");
  cr_expect_eq(xt_count(run->out, "waiting after 2"), 1);
}

Test(run, dies_of_the_signal_that_killed_the_command) {
  struct xt_run *run = cli("run", "sh", "-c", "kill -USR2 $$");
  cr_expect_eq(run->signal, SIGUSR2);
  xt_expect_contains(run->err, "was killed (User defined signal 2)");
}

Test(run, leaves_the_command_its_input_arguments_and_signal_state) {
  const char *script =
      "cat; echo \"$@\"; ls /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status";
  const char *const *line = XT_LIST("sh", "-c", script, "sh", "-o", "--help");
  struct xt_run *alone = xt_run("env", .args = line, .input = "typed\n");
  struct xt_run *run =
      xt_run(XRAY_AGENT, .args = xt_join(XT_LIST("run", "--quiet"), line), .input = "typed\n");
  cr_expect_str_eq(run->out, alone->out);
  cr_expect_str_empty(run->err);
}

Test(run, keeps_the_users_own_settings) {
  const char *file = xt_temp_file("a.ini", "datadog.profiling.cpu_enabled=false\n");
  struct xt_run *run = xt_try(XRAY_AGENT, .args = XT_LIST("run", xt_path("patient")),
                              .env = XT_LIST(xt_format("PROFILING_CONFIG=%s", file)));
  cr_expect(!xt_has_type(xt_profiles(run), "cpu-time"));
  cr_expect(xt_has_type(xt_profiles(run), "heap-live-size"));
}

Test(run, has_statuses_of_its_own_for_its_own_failures) {
  expect_failure(cli("run", "/no/such/program"), 127, "No such file");
  expect_failure(cli("run", xt_temp_file("text", "")), 126, "Permission denied");
  expect_failure(cli("run", "-o", xt_temp_file("text", ""), "true"), 125, "cannot write profiles");
  expect_failure(xt_try(XRAY_AGENT, .args = XT_LIST("run", "true"),
                        .env = XT_LIST("XRAY_AGENT_LIBRARY=/no/such.so")),
                 125, "cannot find");
  expect_failure(cli("run", "--period", "soon", "true"), 2, "--period takes");
  expect_failure(cli("run"), 2, "name the command");
  expect_failure(cli("run", xt_path("fully_static")), 3, "may be static");
}

Test(run, finds_the_library_where_it_is_installed) {
  for (const char *const *lib = XT_LIST("lib", "lib/x86_64-linux-gnu"); *lib; lib++) {
    const char *script = xt_format(
        "mkdir -p bin %s; cp %s bin; cp %s %s; bin/xray-agent run -q "
        "printenv LD_PRELOAD",
        *lib, xt_path(XRAY_AGENT), xt_path("agent/link/lib/libxray_agent.so.1"), *lib);
    xt_expect_contains(xt_run("sh", .args = XT_LIST("-ec", script))->out,
                       xt_format("/%s/libxray_agent.so.1\n", *lib));
  }
}
