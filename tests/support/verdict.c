/* Linked into every Criterion test. Fails two things that Criterion lets pass: a binary without
 * cases, and a case that dies after its body, which is when the sanitizers report leaks and
 * races. Also prints the lines that scripts/test counts. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/options.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

static struct criterion_logger original, strict;

/* Criterion ignores a case's exit status, so a sanitizer has to stop it with a signal. */
XA_EXPORT const char *__asan_default_options(void) {
  return "abort_on_error=1";
}

/* A test's collector runs until the process ends, so its threads are never joined. */
XA_EXPORT const char *__tsan_default_options(void) {
  return "halt_on_error=1:abort_on_error=1:report_thread_leaks=0";
}

static void on_crash_outside_body(struct criterion_test_stats *test) {
  test->crashed = true;
  original.log_other_crash(test);
}

static size_t count_crashed_but_passed(const struct criterion_global_stats *all) {
  size_t count = 0;
  for (const struct criterion_suite_stats *suite = all->suites; suite; suite = suite->next) {
    for (const struct criterion_test_stats *test = suite->tests; test; test = test->next) {
      count += test->crashed && test->test_status == CR_STATUS_PASSED;
    }
  }
  return count;
}

static void after_case(struct criterion_test_stats *test) {
  original.log_post_test(test);
  /* A case that a filter left out has no message. */
  if (test->test_status != CR_STATUS_SKIPPED || !test->message) return;
  fprintf(stderr, "skipped: %s::%s: %s\n", test->test->category, test->test->name, test->message);
}

static void after_all(struct criterion_global_stats *all) {
  original.log_post_all(all);
  size_t late_deaths = count_crashed_but_passed(all);
  size_t passed = all->tests_passed - late_deaths;
  fprintf(stderr, "cases: %zu passed, %zu failed\n", passed, all->tests_failed + late_deaths);
  if (late_deaths > 0 || all->nb_tests == 0) exit(EXIT_FAILURE);
}

ReportHook(PRE_ALL)(struct criterion_test_set *tests) {
  (void)tests;
  strict = original = *criterion_options.logger;
  strict.log_other_crash = on_crash_outside_body;
  strict.log_post_test = after_case;
  strict.log_post_all = after_all;
  criterion_options.logger = &strict;
}
