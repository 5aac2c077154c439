#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

Test(run, is_on_the_cpu_under_test) {
  const char *machine = strcmp(xt_cpu(), "armhf") == 0 ? "armv" : xt_cpu();
  xt_expect_contains(xt_run("puppet", .args = XT_LIST("machine"))->out, machine);
}

Test(run, each_compiler_makes_sleds) {
  cr_expect_str_eq(xt_run("compiled_by_14")->out, "14 sleds\n");
  cr_expect_str_eq(xt_run("compiled_by_16")->out, "16 sleds\n");
  cr_expect_str_eq(xt_run("compiled_by_19")->out, "19 sleds\n");
}

Test(run, environment_is_clean_and_names_a_destination) {
  setenv("DD_AGENT_HOST", "from-the-test", 1);
  struct xt_run *run = xt_run("puppet", .args = XT_LIST("environment"),
                              .env = XT_LIST("A=first", "B=x,y", "A=last", "HOME"));
  xt_expect_contains(run->out, xt_format("PROFILING_OUTPUT_DIR=%s\n", run->output_dir));
  xt_expect_contains(run->out, "A=last\n");
  xt_expect_contains(run->out, "B=x,y\n");
  cr_expect_eq(xt_count(run->out, "\n"), 5, "expected PATH and TMPDIR besides:\n%s", run->out);
}

Test(run, reports_status_and_output) {
  struct xt_run *run = xt_try("puppet", .args = XT_LIST("fail"));
  cr_expect_eq(run->status, 3);
  cr_expect_str_eq(run->out, "");
  cr_expect_str_eq(run->err, "failing\n");
}

Test(run, gives_input) {
  cr_expect_str_eq(xt_run("puppet", .args = XT_LIST("echo"), .input = "all")->out, "all");

  struct xt_run *run = xt_start("puppet", .args = XT_LIST("echo"), .interactive = true);
  xt_send(run, "some");
  xt_wait_for_output(run, "some");
  cr_expect(xt_running(run));
  xt_succeeded(xt_wait(run));
}

Test(run, signals_a_program_in_the_background) {
  struct xt_run *run = xt_start("puppet", .args = XT_LIST("hang"));
  xt_wait_for_output(run, "hanging");
  cr_expect_eq(xt_stop(run, SIGTERM)->signal, SIGTERM);
  cr_expect_eq(run->status, 128 + SIGTERM);
}

Test(run, preloads_into_the_program_alone) {
  const char *preload = xt_format("LD_PRELOAD=%s:%s", xt_path("libgreeter.so"),
                                  xt_system_library("libmimalloc.so.2"));
  struct xt_run *run = xt_run("puppet", .env = XT_LIST(preload));
  cr_expect_str_eq(run->out, "preloaded\n");
  cr_expect_str_eq(run->err, "");
}
