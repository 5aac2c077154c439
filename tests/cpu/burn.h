/* Uses a known amount of CPU time, however busy the machine is. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline, disable_tail_calls))

#define CHECK(condition)                                          \
  do {                                                            \
    if (!(condition)) {                                           \
      fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
      exit(1);                                                    \
    }                                                             \
  } while (0)

struct scenario {
  const char *name;
  void (*run)(void);
};

static inline int64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Reads the CPU clock seldom: each reading lets the scheduler switch threads between two ticks, and
 * a thread that is never running at a tick is never sampled. */
FRAME static void burn_us(int64_t microseconds) {
  int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + microseconds * 1000;
  for (int64_t left; (left = end - clock_ns(CLOCK_THREAD_CPUTIME_ID)) > 0;) {
    int64_t earliest = clock_ns(CLOCK_MONOTONIC) + left;
    while (clock_ns(CLOCK_MONOTONIC) < earliest) {
      for (int i = 0; i < 50000; i++) __asm__ volatile("");
    }
  }
}

#define burn_ms(milliseconds) burn_us((milliseconds) * INT64_C(1000))

/* `scenarios` ends with {0}. */
static inline void run_scenario(const struct scenario *scenarios, const char *name) {
  while (scenarios->name && strcmp(scenarios->name, name) != 0) scenarios++;
  CHECK(scenarios->name);
  scenarios->run();
}
