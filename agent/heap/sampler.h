/* Chooses the allocations to record. Each thread counts down a gap of bytes drawn from an
 * exponential distribution, so a block's chance depends on its size alone, whatever came before.
 * docs/allocators.md derives the weights and their error. Context: any thread. No lock, no malloc.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Bytes that this thread may allocate unseen. 0 in a new thread, and always at distance 1. */
extern XA_HIDDEN XA_THREAD_LOCAL size_t xa_sampler_budget;

/* What one sample stands for. */
struct xa_weight {
  uint64_t bytes;
  uint32_t count;
};

/* Never 0, so that empty blocks are counted too. The weights allow for the added byte. */
XA_ALWAYS_INLINE size_t xa_sampler_charge(size_t size) {
  return size | 1;
}

/* True if the budget paid for the block. If not, it is untouched, and xa_sampler_pick() decides. */
XA_ALWAYS_INLINE bool xa_sampler_skips(size_t size) {
  size_t left;
  if (XA_UNLIKELY(__builtin_sub_overflow(xa_sampler_budget, xa_sampler_charge(size), &left))) {
    return false;
  }
  xa_sampler_budget = left;
  return true;
}

/* Charges a block, and if it is to be recorded returns true with its weight. A `distance` of 0
 * picks nothing. */
bool xa_sampler_pick(size_t size, uint64_t distance, struct xa_weight *weight);

/* Makes this thread draw afresh from a new random stream, once it has allocated `bytes` unseen. */
void xa_sampler_restart_after(size_t bytes);

/* Nothing on this thread is sampled between these two. xa_sampler_unmask() takes what
 * xa_sampler_mask() returned, and tells whether a hook saw an allocation meanwhile. */
size_t xa_sampler_mask(void);
bool xa_sampler_unmask(size_t budget);
