/* Latencies and slow calls. Context: as for shadow.h. */
#pragma once

#include <stdint.h>

#include "agent/calls/record/recorder.h"

/* The fast path leaves a call's latency in one word of the recorder, and adds the one that it finds
 * there to its histogram. A store whose address depends on the clock would hold up the next reading
 * of the clock, and make a timed call half as dear again. 0 is no latency. */
#define XA_DEFERRED_TICKS_LIMIT (UINT64_C(1) << (64 - XA_FUNCTION_BITS))

static inline uint64_t xa_deferred_latency(uint32_t function, uint64_t ticks) {
  return ticks << XA_FUNCTION_BITS | function;
}

static inline uint32_t xa_deferred_column(uint64_t latency) {
  return xa_latency_bucket(latency >> XA_FUNCTION_BITS) % XA_LATENCY_ROW;
}

static inline xa_key xa_deferred_row(uint64_t latency) {
  return xa_latency_key(latency % XA_MAX_FUNCTIONS, xa_latency_bucket(latency >> XA_FUNCTION_BITS));
}

/* Adds the deferred latency to its histogram, as must be done before the root changes. */
void xa_durations_catch_up(struct xa_recorder *self);

/* Records that `call` has returned after `ticks`. Its caller must still lie below it. */
void xa_durations_add(struct xa_recorder *self, const struct xa_call *call, uint64_t ticks);
