#include "agent/calls/report/scale.h"

#include "agent/calls/record/ticks.h"
#include "base/clock.h"

enum { ATTEMPTS = 5, READINGS = 256 };
#define SHORTEST_EXACT_NS (100 * XA_MILLISECOND)

static struct xa_moment first_moment;

/* Of several attempts, the one that the scheduler disturbed least. */
static struct xa_moment read_moment(void) {
  struct xa_moment best = {0};
  uint64_t least_spread = UINT64_MAX;
  for (int i = 0; i < ATTEMPTS; i++) {
    uint64_t before = xa_ticks();
    int64_t monotonic_ns = xa_monotonic_ns();
    int64_t unix_ns = xa_unix_ns();
    uint64_t spread = xa_ticks() - before;
    if (spread >= least_spread) continue;
    least_spread = spread;
    best = (struct xa_moment){before + spread / 2, monotonic_ns, unix_ns};
  }
  return best;
}

void xa_scale_start(void) {
  xa_ticks_are_native = xa_arch_has_ticks();
  first_moment = read_moment();
}

struct xa_scale xa_scale_measure(const struct xa_moment *since) {
  struct xa_scale scale = {.ns_per_tick = 1, .end = read_moment()};
  if (!since || since->ticks == 0 ||
      scale.end.monotonic_ns - since->monotonic_ns < SHORTEST_EXACT_NS) {
    since = &first_moment;
  }
  if (xa_ticks_are_native && scale.end.ticks > since->ticks) {
    scale.ns_per_tick = (double)(scale.end.monotonic_ns - since->monotonic_ns) /
                        (double)(scale.end.ticks - since->ticks);
  }
  return scale;
}

double xa_scale_reading_ns(void) {
  int64_t least = INT64_MAX;
  for (int i = 0; i < ATTEMPTS; i++) {
    int64_t start = xa_monotonic_ns();
    for (int reading = 0; reading < READINGS; reading++) xa_ticks();
    int64_t elapsed = xa_monotonic_ns() - start;
    least = XA_MIN(least, elapsed);
  }
  return (double)least / READINGS;
}
