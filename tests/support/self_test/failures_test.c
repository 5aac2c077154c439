/* The harness must fail what is wrong. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/support.h"

static struct xt_run *run_case(const char *name) {
  return xt_try("doomed", .args = XT_LIST("--filter", xt_format("doomed/%s", name)),
                .env = XT_LIST(xt_format("TEST_TMPDIR=%s", xt_temp_dir())),
                .directory = xt_keep(getcwd(NULL, 0)));
}

Test(failures, each_fails_and_says_why) {
  static const struct xt_field CASES[] = {
      {"bad_status", "last words"},
      {"missing_program", "no-such-program is not among"},
      {"time_limit", "over its time limit"},
      {"output_never_comes", "never printed \"ready\""},
      {"no_destination", "has no destination"},
      {"no_profile", "wrote no profile"},
      {"corrupt_profile", "not a valid profile"},
      {"wrong_sum", "5, but expected 4"},
      {"wrong_sum", "main;parse;lex [thread name=worker]"},
      {"missing_type", "has the sample type cals"},
      {"changed_stdout", "the agent changed the program"},
      {"changed_stderr", "the agent changed the program"},
      {"changed_status", "the agent changed the program"},
      {"fails_either_way", "without the agent, expected status 0"},
      {"compared_without_agent", "not linked with the agent"},
      {"crash_at_exit", "crash_at_exit"},
      {"crash_in_teardown", "crash_in_teardown"},
      {"crash_in_setup", "crash_in_setup"},
  };
  for (size_t i = 0; i < XA_LENGTH(CASES); i++) {
    struct xt_run *run = run_case(CASES[i].name);
    cr_expect(run->status == 1 && strstr(run->err, CASES[i].value) &&
                  strstr(run->err, "cases: 0 passed, 1 failed"),
              "%s: %s", CASES[i].name, xt_describe(run));
  }
}

Test(failures, a_skip_is_reported_and_is_no_pass) {
  struct xt_run *run = xt_succeeded(run_case("skip"));
  xt_expect_contains(run->err, "skipped: doomed::skip: for a reason\n");
  cr_expect_eq(xt_count(run->err, "skipped: "), 1, "%s", run->err);
  xt_expect_contains(run->err, "cases: 0 passed, 0 failed");
}

/* A zombie has no executable, and in a container nobody may come to reap it. */
static bool is_running(long pid) {
  return access(xt_format("/proc/%ld/exe", pid), F_OK) == 0;
}

Test(failures, no_process_outlives_its_test) {
  const char *pid = xt_wait_for_output(run_case("crash_with_a_grandchild"), "] grandchild ");
  cr_assert_gt(strtol(pid, NULL, 10), 0);
  xt_wait_until(!is_running(strtol(pid, NULL, 10)));
}
