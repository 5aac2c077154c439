#include "exporter/profile/pool.h"

#include <stdalign.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/memory.h"

enum { RUN_ALIGNMENT = 8, SMALLEST_CHUNK = 1024, LARGEST_CHUNK = 256 * 1024 };

struct xa_pool_chunk {
  struct xa_pool_chunk *older;
  size_t used, capacity;
  alignas(RUN_ALIGNMENT) char bytes[];
};

struct wanted_run {
  const struct xa_pool *pool;
  const void *bytes;
  size_t size;
};

/* Seeded by the pool's address, so that a file cannot be written to collide with itself. */
static uint32_t hash_of(const struct wanted_run *run) {
  return (uint32_t)xa_hash_bytes((uintptr_t)run->pool, run->bytes, run->size);
}

static bool is_run(const void *wanted, uint32_t id) {
  const struct wanted_run *run = wanted;
  return xa_pool_size(run->pool, id) == run->size &&
         (run->size == 0 || memcmp(xa_pool_bytes(run->pool, id), run->bytes, run->size) == 0);
}

static size_t next_run_offset(size_t used) {
  return (used + sizeof(uint32_t) + RUN_ALIGNMENT - 1) & ~(size_t)(RUN_ALIGNMENT - 1);
}

static struct xa_pool_chunk *chunk_with_room(struct xa_pool *pool, size_t size) {
  struct xa_pool_chunk *newest = pool->newest_chunk;
  if (newest && next_run_offset(newest->used) + size <= newest->capacity) return newest;
  size_t capacity = newest ? XA_MIN(newest->capacity, LARGEST_CHUNK / 2) * 2 : SMALLEST_CHUNK;
  capacity = XA_MAX(capacity, next_run_offset(0) + size);
  struct xa_pool_chunk *chunk = xa_alloc(sizeof *chunk + capacity);
  if (!chunk) return NULL;
  chunk->older = newest;
  chunk->capacity = capacity;
  pool->newest_chunk = chunk;
  return chunk;
}

static const char *store(struct xa_pool *pool, const void *bytes, size_t size) {
  struct xa_pool_chunk *chunk = size < INT32_MAX / 2 ? chunk_with_room(pool, size + 1) : NULL;
  if (!chunk) return NULL;
  size_t offset = next_run_offset(chunk->used);
  char *run = chunk->bytes + offset;
  uint32_t stored_size = (uint32_t)size;
  memcpy(run - sizeof stored_size, &stored_size, sizeof stored_size);
  if (size > 0) memcpy(run, bytes, size);
  chunk->used = offset + size + 1; /* Chunks come zeroed, which supplies the NUL. */
  return run;
}

uint32_t xa_pool_find(const struct xa_pool *pool, const void *bytes, size_t size) {
  struct wanted_run wanted = {pool, bytes, size};
  return xa_index_find(&pool->index, hash_of(&wanted), is_run, &wanted);
}

uint32_t xa_pool_add(struct xa_pool *pool, const void *bytes, size_t size) {
  struct wanted_run wanted = {pool, bytes, size};
  uint32_t hash = hash_of(&wanted);
  uint32_t id = xa_index_find(&pool->index, hash, is_run, &wanted);
  if (id != 0) return id;

  size_t count = xa_pool_count(pool);
  if (!xa_index_reserve(&pool->index)) return 0;
  if (!XA_RESERVE(pool->runs, pool->run_capacity, count + 1)) return 0;
  pool->runs[count] = store(pool, bytes, size);
  return pool->runs[count] ? xa_index_append(&pool->index, hash) : 0;
}

void xa_pool_free(struct xa_pool *pool) {
  while (pool->newest_chunk) {
    struct xa_pool_chunk *chunk = pool->newest_chunk;
    pool->newest_chunk = chunk->older;
    xa_free(chunk);
  }
  xa_index_free(&pool->index);
  xa_free((void *)pool->runs);
  *pool = (struct xa_pool){0};
}
