/* Interns runs of bytes: equal runs get the same id, counted from 1. A stored run never moves, is
 * aligned to 8 bytes and is followed by a NUL. Start from {0}, and do not move the pool. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "exporter/profile/index.h"

struct xa_pool {
  struct xa_index index;
  const char **runs; /* Each has its size in the uint32_t before it. */
  size_t run_capacity;
  struct xa_pool_chunk *newest_chunk;
};

/* Each returns the run's id, or 0: if it is not there, and if memory ran out. */
uint32_t xa_pool_find(const struct xa_pool *pool, const void *bytes, size_t size);
uint32_t xa_pool_add(struct xa_pool *pool, const void *bytes, size_t size);

static inline size_t xa_pool_count(const struct xa_pool *pool) {
  return pool->index.count;
}

static inline const void *xa_pool_bytes(const struct xa_pool *pool, uint32_t id) {
  return pool->runs[id - 1];
}

static inline size_t xa_pool_size(const struct xa_pool *pool, uint32_t id) {
  return ((const uint32_t *)xa_pool_bytes(pool, id))[-1];
}

/* Leaves the pool empty and ready for reuse. */
void xa_pool_free(struct xa_pool *pool);
