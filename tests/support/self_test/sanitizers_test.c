/* Whatever a sanitizer finds must fail the test. */
#include "tests/support/support.h"

static void expect_finding(bool is_watched, const char *name, const char *report) {
  struct xt_run *run = xt_try("tests/support/self_test/doomed",
                              .args = XT_LIST("--filter", xt_format("doomed/%s", name)));
  cr_expect_eq(run->status, is_watched ? 1 : 0, "%s", xt_describe(run));
  if (is_watched) xt_expect_contains(run->err, report);
}

Test(sanitizers, leak) {
  expect_finding(__has_feature(address_sanitizer), "leak", "detected memory leaks");
}

Test(sanitizers, undefined_behaviour) {
  expect_finding(__has_feature(address_sanitizer), "overflow", "signed integer overflow");
}

Test(sanitizers, race) {
  expect_finding(__has_feature(thread_sanitizer), "race", "data race");
}
