/* Turns ticks into time. The rate is measured against the kernel's clock between two moments that
 * pass anyway, so nothing sleeps to calibrate. */
#pragma once

#include <stdint.h>

struct xa_moment {
  uint64_t ticks;
  int64_t monotonic_ns, unix_ns;
};

struct xa_scale {
  double ns_per_tick;
  struct xa_moment end;
};

/* Chooses the clock, and notes the first moment. Call it before any call is timed. */
void xa_scale_start(void);

/* The rate since `since`, or since the first moment if that would be too short to be exact. */
struct xa_scale xa_scale_measure(const struct xa_moment *since);

/* What one reading of the clock costs. */
double xa_scale_reading_ns(void);

static inline int64_t xa_scale_ns(const struct xa_scale *scale, uint64_t ticks) {
  return (int64_t)((double)ticks * scale->ns_per_tick + 0.5);
}

static inline int64_t xa_scale_unix_ns(const struct xa_scale *scale, uint64_t ticks) {
  return scale->end.unix_ns -
         (int64_t)((double)(int64_t)(scale->end.ticks - ticks) * scale->ns_per_tick);
}
