/* What the tests of calls and of the governor share. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define ALL_TIMED "PROFILING_OVERHEAD_BUDGET=off"
#define NO_BUDGET "PROFILING_OVERHEAD_BUDGET=0"
#define TIMES(count) xt_format("TIMES=%ld", (long)(count))

/* The fields of a command that plays a scene, with the settings that follow. */
#define PLAY(program, scene, ...) program, .args = XT_LIST(scene), .env = XT_LIST(__VA_ARGS__)

/* Less under QEMU. */
static inline int64_t scaled(int64_t count) {
  return xt_emulated() ? count / 50 : count;
}

/* What the program gave to report(). */
static inline int64_t reported(struct xt_run *run, const char *key) {
  const char *start = xt_format("\n%s=", key);
  const char *line = strstr(xt_format("\n%s", run->out), start);
  cr_assert(line, "no %s in %s", key, xt_describe(run));
  return strtoll(line + strlen(start), NULL, 10);
}

/* All calls of the stack's leaf were timed, and made by this stack. */
#define expect_only_stack(profiles, count, leaf, callers)               \
  do {                                                                  \
    xt_expect_sum(profiles, count, "calls", .stack = callers ";" leaf); \
    xt_expect_sum(profiles, count, "calls", .function = leaf);          \
  } while (0)

/* The total, whether timed or counted, and that it is not marked as an estimate. */
#define expect_exact_calls(profiles, count, name)                                     \
  do {                                                                                \
    xt_expect_sum(profiles, count, "calls", .function = name);                        \
    xt_expect_sum(profiles, 0, "calls", .function = name, .label = "mode=estimated"); \
  } while (0)

/* A time that the program measured from inside and from outside. Ticks are scaled, hence the 1%. */
#define expect_time(profiles, run, key, ...)                           \
  xt_expect_between(profiles, reported(run, key "_inside") / 100 * 99, \
                    reported(run, key "_outside") / 100 * 101, __VA_ARGS__)
