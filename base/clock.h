/* Clocks in nanoseconds. Safe in signal handlers. */
#pragma once

#include <stdint.h>
#include <time.h>

#define XA_MICROSECOND INT64_C(1000)
#define XA_MILLISECOND INT64_C(1000000)
#define XA_SECOND INT64_C(1000000000)
#define XA_NEVER INT64_MAX

/* 0 if the clock cannot be read. */
static inline int64_t xa_clock_ns(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return now.tv_sec * XA_SECOND + now.tv_nsec;
}

static inline int64_t xa_monotonic_ns(void) {
  return xa_clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t xa_unix_ns(void) {
  return xa_clock_ns(CLOCK_REALTIME);
}

static inline struct timespec xa_timespec(int64_t ns) {
  return (struct timespec){.tv_sec = (time_t)(ns / XA_SECOND), .tv_nsec = (long)(ns % XA_SECOND)};
}
