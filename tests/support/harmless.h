/* The agent's first promise: a program does under it just what it does without it. */
#pragma once

#include "tests/support/run.h"

/* Settings that work the agent hardest: every feature on, every call timed, every allocation
 * sampled, and short windows. */
extern const char *const XT_EVERYTHING_ON[];

/* Takes what xt_run() takes. Runs the program twice, without the agent and with XT_EVERYTHING_ON
 * and then its own `env`, and expects the same stdout, stderr and status. Returns the second run.
 *
 * A program that is linked with the agent has it turned off for the first run. One that is not
 * needs `.preload = true`. The first run must succeed, so that two failures cannot agree: for any
 * other status there is xt_expect_unharmed_ending(). */
#define xt_expect_unharmed(...) xt_expect_unharmed_ending(0, __VA_ARGS__)
#define xt_expect_unharmed_ending(status, ...) \
  xt_compare_runs(status, &(struct xt_command){.program = __VA_ARGS__})

struct xt_run *xt_compare_runs(int status, const struct xt_command *command);
