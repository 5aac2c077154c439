/* All that an end-to-end test needs. docs/testing.md shows it in use.
 *
 * These helpers fail the test when they cannot do their job, so their results need no check. What
 * they return lives until the test ends, when its programs are killed. Call them from the test's
 * own thread. */
#pragma once

#include <criterion/criterion.h>

#include "exporter/profile/names.h"
#include "tests/support/collector.h"
#include "tests/support/harmless.h"
#include "tests/support/profiles.h"
#include "tests/support/run.h"
#include "tests/support/scratch.h"
