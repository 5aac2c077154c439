/* Items of one size, named by ids from 1. Memory is mapped as it is needed and never unmapped, so
 * a thread that holds a stale id reads another item, never a hole.
 * Context: any. No lock, no malloc, errno kept. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define XA_POOL_SEGMENTS 1024

/* The first member of every item. It is the user's while the item is taken. */
typedef _Atomic uint32_t xa_pool_link;

struct xa_pool {
  size_t item_size;
  unsigned segment_shift; /* A segment has 1 << segment_shift items. */
  uint32_t capacity;
  _Atomic uint32_t last_id;  /* Ids up to this one have memory. */
  _Atomic uint64_t returned; /* The top of a list, under a count of changes that defeats ABA. */
  _Atomic(char *) segments[XA_POOL_SEGMENTS];
};

/* Prepares a zeroed pool that will map at most `most_bytes`. */
void xa_pool_init(struct xa_pool *pool, size_t item_size, size_t most_bytes);

/* 0 if there is no room. An item is zero at its first use, and later as it was given back. */
uint32_t xa_pool_take(struct xa_pool *pool);
void xa_pool_give_back(struct xa_pool *pool, uint32_t id);

static inline void *xa_pool_item(const struct xa_pool *pool, uint32_t id) {
  uint32_t index = id - 1;
  uint32_t segment = index >> pool->segment_shift;
  /* Acquire: pairs with the thread that mapped the segment. */
  char *items = atomic_load_explicit(&pool->segments[segment], memory_order_acquire);
  return items + (index - (segment << pool->segment_shift)) * pool->item_size;
}
