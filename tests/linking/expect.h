/* What the tests in this folder share. */
#pragma once

#include "tests/support/support.h"

/* app.c ran in silence, and was profiled from its first constructor on, and only once. */
static inline struct xt_profiles *expect_app_profiled(struct xt_run *run) {
  cr_expect_str_eq(run->err, "");
  struct xt_profiles *profiles = xt_profiles(run);
  xt_expect_sum(profiles, 111, XA_TYPE_CALLS, .function = "step");
  xt_expect_sum(profiles, 111, XA_TYPE_ALLOC_SAMPLES, .function = "step");
  cr_expect_eq(xt_comment_sum(profiles, XA_KEY_EXITING), 1);
  return profiles;
}
