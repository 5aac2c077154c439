#pragma once

#include <stdbool.h>

#include "tests/support/programs/stage.h"

/* True only if it stays so: the governor may be at work. */
static inline UNSEEN bool has_writable_code(void) {
  for (int attempt = 0; attempt < 2000; attempt++) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    bool is_found = false;
    for (char line[512]; fgets(line, sizeof line, maps);) is_found |= strstr(line, " rwx") != NULL;
    fclose(maps);
    if (!is_found) return false;
    sleep_ms(5);
  }
  return true;
}
