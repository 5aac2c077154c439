/* What the tests in this folder share. */
#pragma once

#include "tests/support/support.h"

/* For a program that should never have to wait for the collector. */
#define PATIENT_UPLOADS "PROFILING_UPLOAD_TIMEOUT=80"

/* Calls to step() in scenario.c, and the blocks that they allocated. */
#define expect_steps(profiles, count)                                      \
  do {                                                                     \
    const struct xt_profiles *stepped = (profiles);                        \
    xt_expect_sum(stepped, count, XA_TYPE_CALLS, .function = "step");      \
    xt_expect_sum(stepped, count, XA_TYPE_ALLOC_SAMPLES, .under = "step"); \
  } while (0)

/* Starts a program with every feature on, to be driven through its stdin. */
#define start_driven(program, scenario, ...)                        \
  xt_start(program, .args = XT_LIST(scenario), .interactive = true, \
           .env = xt_join(XT_EVERYTHING_ON, XT_LIST(__VA_ARGS__)))
