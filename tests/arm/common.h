#pragma once

#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define ALL_TIMED "PROFILING_OVERHEAD_BUDGET=off"
#define SOON_COUNTED "PROFILING_OVERHEAD_BUDGET=0.01"

static inline bool is_aarch64(void) {
  return strcmp(xt_cpu(), "aarch64") == 0;
}

static inline const char *program(const char *name, const char *build) {
  return xt_format("programs/%s%s", name, build);
}

/* The number that the program printed as `name`=NUMBER. */
static inline int64_t printed(struct xt_run *run, const char *name) {
  const char *line = strstr(run->out, xt_format("%s=", name));
  cr_assert(line, "no %s in %s", name, xt_describe(run));
  return strtoll(line + strlen(name) + 1, NULL, 10);
}
