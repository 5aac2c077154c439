/* Holds the manual's list of system calls true. */
#include <signal.h>
#include <string.h>

#include "tests/process/expect.h"

/* Those of the test's program itself, and of any program's start. */
#define PROGRAMS_OWN                                                                           \
  XT_LIST("execve", "arch_prctl", "set_tid_address", "exit_group", "clone", "wait4", "getgid", \
          "setgid")

/* The words in backquotes in the table's row for `purpose`. */
static const char *const *documented_calls(const char *purpose) {
  const char *manual = xt_read_file(xt_path("docs/safety.md"), NULL);
  const char *section = strstr(manual, "## System calls");
  const char *row = section ? strstr(section, xt_format("\n| %s", purpose)) : NULL;
  cr_assert(row, "docs/safety.md has no row of system calls for \"%s\"", purpose);
  const char *const *calls = NULL;
  const char *end = strchr(row + 1, '\n');
  for (const char *word = strchr(row, '`'); word && word < end; word = strchr(word + 1, '`')) {
    int length = (int)strcspn(++word, "`");
    calls = xt_join(calls, XT_LIST(xt_format("%.*s", length, word)));
    word += length;
  }
  return calls;
}

static struct xt_run *confine(const char *const *purposes, const char *const *env) {
  const char *const *calls = xt_join(PROGRAMS_OWN, NULL);
  for (; *purposes; purposes++) calls = xt_join(calls, documented_calls(*purposes));
  return xt_try("confine",
                .args = xt_join(calls, XT_LIST("--", xt_path("sandboxed"), "do_everything")),
                .env = xt_join(XT_EVERYTHING_ON, env));
}

#define RECORDING "always", "sleds", "CPU samples"

Test(seccomp, writing_files) {
  struct xt_run *run =
      xt_succeeded(confine(XT_LIST(RECORDING, "files"),
                           XT_LIST("PROFILING_LOG_LEVEL=debug", "PROFILING_OUTPUT_DIR=a/b")));
  cr_expect_eq(xt_count(run->err, "warning"), 0, "%s", run->err);
  expect_steps(xt_profiles_in(xt_format("%s/a/b", run->directory)), 30);
}

Test(seccomp, uploading) {
  for (enum xt_transport transport = XT_TCP; transport <= XT_TLS; transport++) {
    struct xt_collector *collector = xt_collector(transport);
    const char *trust =
        transport == XT_TLS ? xt_format("PROFILING_CA_FILE=%s", collector->certificate) : NULL;
    struct xt_run *run = xt_succeeded(confine(
        XT_LIST(RECORDING, "uploads"), XT_LIST(collector->setting, "PROFILING_OUTPUT_DIR", trust)));
    cr_expect_str_eq(run->err, "");
    expect_steps(xt_collected(collector), 30);
  }
}

Test(seccomp, a_call_that_is_not_listed_is_fatal) {
  cr_expect_eq(confine(XT_LIST(RECORDING), NULL)->signal, SIGSYS);
}
