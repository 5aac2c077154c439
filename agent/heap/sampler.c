#include "agent/heap/sampler.h"

#include <fenv.h>
#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

/* While sampling is off, a thread asks again after this many bytes. */
enum { IDLE_BUDGET = 16 * 1024 };

/* At this many distances, a block's chance of being missed is below a double's precision. */
enum { CERTAIN = 40 };

XA_THREAD_LOCAL size_t xa_sampler_budget;

/* 0 until the budget has been drawn. */
static XA_THREAD_LOCAL uint64_t stream;

static void seed(void) {
  static _Atomic uint32_t streams;
  uint64_t name = (uint64_t)getpid() << 32 | atomic_fetch_add(&streams, 1);
  stream = xa_hash_mix(xa_hash_mix(0, name), (uint64_t)xa_monotonic_ns()) | 1;
}

/* In (0, 1). The step is even, which keeps the stream odd. */
static double uniform(void) {
  stream += UINT64_C(0x9e3779b97f4a7c16);
  return ((double)(xa_hash_mix(0, xa_hash_mix(0, stream)) >> 12) + 0.5) * 0x1p-52;
}

static void draw_budget(double distance) {
  double gap = -log(uniform()) * distance;
  xa_sampler_budget = gap < (double)SIZE_MAX ? (size_t)gap : SIZE_MAX;
}

/* Rounds up as often as the fraction says: plain rounding would bias every sample of a size alike.
 */
static uint64_t round_fairly(double value) {
  return (uint64_t)(value + uniform());
}

static struct xa_weight weigh(size_t size, double distance) {
  double distances = (double)xa_sampler_charge(size) / distance;
  if (distances >= CERTAIN) return (struct xa_weight){.bytes = size, .count = 1};
  double blocks = -1 / expm1(-distances);
  return (struct xa_weight){.bytes = round_fairly(blocks * (double)size),
                            .count = (uint32_t)round_fairly(XA_MIN(blocks, UINT32_MAX - 1.0))};
}

/* Not inlined, so that no arithmetic moves out from between the caller's fenv calls. */
static XA_NOINLINE bool pick_at_random(size_t size, uint64_t distance, struct xa_weight *weight) {
  if (!stream) {
    seed();
    draw_budget((double)distance);
  }
  if (xa_sampler_skips(size)) return false;
  draw_budget((double)distance);
  *weight = weigh(size, (double)distance);
  return true;
}

bool xa_sampler_pick(size_t size, uint64_t distance, struct xa_weight *weight) {
  if (distance <= 1) {
    xa_sampler_budget = distance == 0 ? IDLE_BUDGET : 0;
    *weight = (struct xa_weight){.bytes = size, .count = 1};
    return distance == 1;
  }
  /* The host may test or trap floating-point exceptions, and malloc raises none. */
  fenv_t host_environment;
  feholdexcept(&host_environment);
  bool picked = pick_at_random(size, distance, weight);
  fesetenv(&host_environment);
  return picked;
}

void xa_sampler_restart_after(size_t bytes) {
  xa_sampler_budget = bytes;
  stream = 0;
}

size_t xa_sampler_mask(void) {
  size_t budget = xa_sampler_budget;
  xa_sampler_budget = SIZE_MAX;
  return budget;
}

bool xa_sampler_unmask(size_t budget) {
  bool charged = xa_sampler_budget != SIZE_MAX;
  xa_sampler_budget = budget;
  return charged;
}
