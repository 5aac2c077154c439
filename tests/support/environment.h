/* The whole environment of a program under test. Nothing comes from the test's own. */
#pragma once

#include "tests/support/run.h"

/* Fails the test if the agent would be left to send to its default address. */
const char *const *xt_environment(const struct xt_command *command, const struct xt_run *run);

/* NULL if `name` is unset or empty. */
const char *xt_environment_get(const char *const *environment, const char *name);
