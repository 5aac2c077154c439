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

/* Winds the address space around the filter, about 1.6 KiB to a word. Neighbours share a cache
 * line, where a hash would cost each block its own; and as this is the golden ratio's digits,
 * blocks at any power-of-two stride still spread out. */
#define XA_FILTER_SCALE (UINT64_C(0x9e3779b97f4a7c15) >> 25 | 1)

/* Empty when zeroed. */
struct xa_filter {
  _Atomic uint64_t words[1 << XA_FILTER_BITS];
};

struct xa_filter_key {
  uint32_t word, fingerprint;
};

XA_ALWAYS_INLINE struct xa_filter_key xa_filter_key_of(uintptr_t address) {
  uint32_t place = (uint32_t)(address * XA_FILTER_SCALE >> (64 - XA_FILTER_BITS - 7));
  uint32_t fingerprint = place & 0x7f;
  return (struct xa_filter_key){.word = place >> 7,
                                .fingerprint = fingerprint + (fingerprint == 0)};
}

XA_ALWAYS_INLINE bool xa_filter_may_hold(const struct xa_filter *filter, uintptr_t address) {
  struct xa_filter_key key = xa_filter_key_of(address);
  /* Relaxed: the host's own hand-over of the block orders this after xa_filter_add(). */
  uint64_t word = atomic_load_explicit(&filter->words[key.word], memory_order_relaxed);
  if (XA_LIKELY(word == 0)) return false; /* So it is for most, in a heap of under some GiB. */
  /* A matching byte becomes 0, and the subtraction then sets its sign. */
  return ((word ^ key.fingerprint * XA_FILTER_LANES) - XA_FILTER_LANES) & XA_FILTER_SIGNS;
}

void xa_filter_add(struct xa_filter *filter, uintptr_t address);

/* Once for each xa_filter_add() of this address. */
void xa_filter_remove(struct xa_filter *filter, uintptr_t address);
