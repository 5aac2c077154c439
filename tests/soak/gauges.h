/* What a process holds, read from outside once a second. None of it may grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum gauge { RSS, ADDRESS_SPACE, AGENT_MEMORY, MAPPINGS, DESCRIPTORS, THREADS, TIMERS, GAUGES };

struct reading {
  int64_t values[GAUGES];
};

struct reading gauges_read(pid_t process, int64_t agent_memory);
void gauges_print(const struct reading *reading);

/* Compares the last quarter of the readings with the second, and prints a verdict on each gauge.
 * The first quarter is for warming up. */
bool gauges_are_flat(const struct reading *readings, size_t count);
