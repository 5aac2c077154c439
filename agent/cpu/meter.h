/* Hands out the time on a CPU clock so that each nanosecond goes to exactly one taker.
 * Context: any. No lock, no malloc. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

struct xa_cpu_meter {
  clockid_t clock;
  _Atomic int64_t taken_up_to;
};

static inline void xa_cpu_meter_start(struct xa_cpu_meter *meter, clockid_t clock) {
  meter->clock = clock;
  atomic_store(&meter->taken_up_to, xa_clock_ns(clock));
}

/* The time that nobody has taken yet; 0 once the clock's thread is gone. */
static inline int64_t xa_cpu_meter_take(struct xa_cpu_meter *meter) {
  int64_t now = xa_clock_ns(meter->clock);
  int64_t before = atomic_load(&meter->taken_up_to);
  do {
    if (now <= before) return 0;
  } while (!atomic_compare_exchange_weak(&meter->taken_up_to, &before, now));
  return now - before;
}
