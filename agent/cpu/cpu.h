/* CPU time by native stack. Each thread has a timer on its own CPU clock, and each signal charges
 * the stack that it interrupts with the time since the last. Time that no signal accounts for is
 * reported under a marker, so the total is always the process's. See docs/cpu-time.md. */
#pragma once

#include "agent/feature.h"

extern const struct xa_feature xa_cpu_feature;
