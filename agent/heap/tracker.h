/* What the hooks tell of blocks, and the tables that keep it.
 * Context, unless stated: any thread, also before the start. No lock, no malloc, errno kept. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/heap/filter.h"
#include "agent/heap/live.h"
#include "agent/labels/labels.h"
#include "agent/modules/modules.h"
#include "agent/stacks/stacks.h"
#include "base/clock.h"
#include "base/macros.h"

#define XA_HEAP_MAX_FRAMES 128
#define XA_HEAP_TICKS_PER_SECOND 10

/* A key in the stack table. It ends after the last frame in use. */
union xa_heap_key {
  struct {
    uint32_t labels, truncated;
    xa_frame frames[XA_HEAP_MAX_FRAMES];
  };
  uint64_t words[1 + XA_HEAP_MAX_FRAMES];
};

struct xa_tracker {
  _Atomic uint64_t distance;                /* 0 until the tables exist. */
  _Atomic(const struct xa_filter *) filter; /* NULL unless live blocks are tracked. */
  struct xa_stacks *stacks;
  struct xa_live *live;
  atomic_bool paused;
  _Atomic uint64_t untracked; /* Samples that `live` had no room for, since the start. */
};

extern XA_HIDDEN struct xa_tracker xa_tracker;

/* False if there is no memory for the tables. Context: once. */
bool xa_tracker_start(uint64_t distance, bool track_live, size_t bytes_per_table);

/* The clock of births. It wraps, so use differences. */
static inline uint32_t xa_tracker_ticks(void) {
  return (uint32_t)(xa_monotonic_ns() / (XA_SECOND / XA_HEAP_TICKS_PER_SECOND));
}

/* Reports a block that xa_sampler_skips() has not paid for, and returns it. It may be NULL.
 * `caller` is the hook's return address. */
void *xa_tracker_allocated(void *block, size_t size, const void *caller);

/* False means that the block has no record, and that its freeing need not be reported. */
XA_ALWAYS_INLINE bool xa_tracker_may_track(const void *block) {
  /* Relaxed: the filter starts as zero pages, and xa_tracker_detach() looks again. */
  const struct xa_filter *filter = atomic_load_explicit(&xa_tracker.filter, memory_order_relaxed);
  return filter && XA_UNLIKELY(xa_filter_may_hold(filter, (uintptr_t)block));
}

/* Call this before the real free, as another thread may be given the address at once. */
void xa_tracker_freeing(const void *block);

/* These two go around a real resize, which may free the block or fail and leave it. */
struct xa_live_claim xa_tracker_detach(const void *block);
void xa_tracker_settle(struct xa_live_claim claim, bool freed);
