#include "agent/calls/record/ticks.h"

#include "base/clock.h"

bool xa_ticks_are_native;

/* Reading this clock cannot fail, so errno is safe. */
static void read_clock(void *ticks) {
  *(uint64_t *)ticks = (uint64_t)xa_monotonic_ns();
}

uint64_t xa_ticks_from_kernel(void) {
  uint64_t ticks;
  xa_arch_call_out(read_clock, &ticks);
  return ticks;
}
