#include "agent/stacks/pool.h"

#include <stdbool.h>

#include "base/macros.h"
#include "base/memory.h"

enum { LEAST_SEGMENT_SHIFT = 8, MOST_ITEMS = 1 << 30 };

void xa_pool_init(struct xa_pool *pool, size_t item_size, size_t most_bytes) {
  size_t items = XA_MIN(most_bytes / item_size, MOST_ITEMS);
  unsigned shift = LEAST_SEGMENT_SHIFT;
  while (items >> shift > XA_POOL_SEGMENTS) shift++;
  pool->item_size = item_size;
  pool->segment_shift = shift;
  pool->capacity = (uint32_t)(items >> shift << shift);
}

static uint64_t with_top(uint64_t list, uint32_t id) {
  return ((list >> 32) + 1) << 32 | id;
}

static uint32_t take_returned(struct xa_pool *pool) {
  uint64_t list = atomic_load(&pool->returned);
  while ((uint32_t)list != 0) {
    xa_pool_link *link = xa_pool_item(pool, (uint32_t)list);
    uint64_t rest = with_top(list, atomic_load_explicit(link, memory_order_relaxed));
    if (atomic_compare_exchange_weak(&pool->returned, &list, rest)) break;
  }
  return (uint32_t)list;
}

static bool map_segment(struct xa_pool *pool, uint32_t segment) {
  if (atomic_load(&pool->segments[segment])) return true;
  size_t size = pool->item_size << pool->segment_shift;
  char *items = xa_map(size);
  if (!items) return false;
  char *none = NULL;
  if (!atomic_compare_exchange_strong(&pool->segments[segment], &none, items)) {
    xa_unmap(items, size);
  }
  return true;
}

static uint32_t take_fresh(struct xa_pool *pool) {
  uint32_t last = atomic_load(&pool->last_id);
  do {
    if (last == pool->capacity || !map_segment(pool, last >> pool->segment_shift)) return 0;
  } while (!atomic_compare_exchange_weak(&pool->last_id, &last, last + 1));
  return last + 1;
}

uint32_t xa_pool_take(struct xa_pool *pool) {
  uint32_t id = take_returned(pool);
  return id ? id : take_fresh(pool);
}

void xa_pool_give_back(struct xa_pool *pool, uint32_t id) {
  xa_pool_link *link = xa_pool_item(pool, id);
  uint64_t list = atomic_load(&pool->returned);
  do {
    atomic_store_explicit(link, (uint32_t)list, memory_order_relaxed);
  } while (!atomic_compare_exchange_weak(&pool->returned, &list, with_top(list, id)));
}
