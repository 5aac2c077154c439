/* Tells free() in one load that a block was not sampled. It may say "perhaps" of any address, and
 * never says "no" of one that was added.
 *
 * An address picks a word and a 7-bit fingerprint. The word's low seven bytes each hold a
 * fingerprint or 0. Its top byte is 0, or else 0x80 plus the number of members that found no free
 * byte. Unlike a Bloom filter's bits, fingerprints can be removed exactly and by one compare-and-
 * swap, so the filter does not clog as blocks come and go. Context: any. No lock. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define XA_FILTER_BITS 15
#define XA_FILTER_LANES UINT64_C(0x0001010101010101)
#define XA_FILTER_SIGNS UINT64_C(0x8080808080808080)

/* Empty when zeroed. */
struct xa_filter {
  _Atomic uint64_t words[1 << XA_FILTER_BITS];
};

struct xa_filter_key {
  uint32_t word, fingerprint;
};

XA_ALWAYS_INLINE struct xa_filter_key xa_filter_key_of(uintptr_t address) {
  /* Blocks are aligned, so this is the golden ratio for their addresses divided by 16. */
  uint32_t hash = (uint32_t)(address * UINT64_C(0x09e3779b97f4a7c1) >> 32);
  uint32_t fingerprint = hash & 0x7f;
  return (struct xa_filter_key){.word = hash >> (32 - XA_FILTER_BITS),
                                .fingerprint = fingerprint + (fingerprint == 0)};
}

XA_ALWAYS_INLINE bool xa_filter_may_hold(const struct xa_filter *filter, uintptr_t address) {
  struct xa_filter_key key = xa_filter_key_of(address);
  /* Relaxed: the host's own hand-over of the block orders this after xa_filter_add(). */
  uint64_t word = atomic_load_explicit(&filter->words[key.word], memory_order_relaxed);
  /* A matching byte becomes 0, and the subtraction then sets its sign. */
  return ((word ^ key.fingerprint * XA_FILTER_LANES) - XA_FILTER_LANES) & XA_FILTER_SIGNS;
}

void xa_filter_add(struct xa_filter *filter, uintptr_t address);

/* Once for each xa_filter_add() of this address. */
void xa_filter_remove(struct xa_filter *filter, uintptr_t address);
