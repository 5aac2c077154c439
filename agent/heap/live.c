/* A few levels, each twice the size of the one before and mapped when it is first needed. In each
 * level an address may use one group of slots, and it takes the first empty slot of all. */
#include "agent/heap/live.h"

#include "base/hash.h"
#include "base/memory.h"

enum { LEVELS = 6, GROUP_SLOTS = 8 };

/* Keys that are not addresses. */
enum { EMPTY, FILLING, DETACHED };

/* Fields are atomic only because a snapshot may read them as the slot is reused. */
struct xa_live_record {
  _Atomic uint64_t bytes;
  _Atomic uint32_t count, stack, birth;
  _Atomic uint32_t version;
};

struct group {
  _Atomic uintptr_t keys[GROUP_SLOTS];
  struct xa_live_record records[GROUP_SLOTS];
};

struct xa_live {
  struct xa_filter filter;
  size_t first_level_groups;
  _Atomic(struct group *) levels[LEVELS];
};

struct xa_live *xa_live_new(size_t most_bytes) {
  struct xa_live *live = xa_map(sizeof *live);
  if (!live) return NULL;
  size_t groups = XA_MIN(most_bytes / sizeof(struct group), UINT32_MAX);
  live->first_level_groups = XA_MAX(groups / ((1 << LEVELS) - 1), 1);
  return live;
}

const struct xa_filter *xa_live_filter(const struct xa_live *live) {
  return &live->filter;
}

static size_t groups_in(const struct xa_live *live, unsigned level) {
  return live->first_level_groups << level;
}

/* NULL if the level is not mapped. */
static struct group *group_for(const struct xa_live *live, unsigned level, uintptr_t address) {
  struct group *groups = atomic_load(&live->levels[level]);
  if (!groups) return NULL;
  uint64_t hash = (uint32_t)xa_hash_mix(level, address);
  return &groups[hash * groups_in(live, level) >> 32];
}

static bool map_level(struct xa_live *live, unsigned level) {
  if (atomic_load(&live->levels[level])) return true;
  size_t size = groups_in(live, level) * sizeof(struct group);
  struct group *groups = xa_map(size);
  if (!groups) return false;
  struct group *none = NULL;
  if (!atomic_compare_exchange_strong(&live->levels[level], &none, groups)) xa_unmap(groups, size);
  return true;
}

/* Release, throughout: a snapshot that sees any of these also sees the new version. */
static void write_record(struct xa_live_record *record, struct xa_live_block block) {
  atomic_fetch_add_explicit(&record->version, 1, memory_order_release);
  atomic_store_explicit(&record->bytes, block.weight.bytes, memory_order_release);
  atomic_store_explicit(&record->count, block.weight.count, memory_order_release);
  atomic_store_explicit(&record->stack, block.stack, memory_order_release);
  atomic_store_explicit(&record->birth, block.birth, memory_order_release);
}

static bool read_record(const struct group *group, unsigned slot, struct xa_live_block *block) {
  const struct xa_live_record *record = &group->records[slot];
  uint32_t version = atomic_load(&record->version);
  if (atomic_load(&group->keys[slot]) <= FILLING) return false;
  block->weight.bytes = atomic_load(&record->bytes);
  block->weight.count = atomic_load(&record->count);
  block->stack = atomic_load(&record->stack);
  block->birth = atomic_load(&record->birth);
  return atomic_load(&record->version) == version;
}

bool xa_live_add(struct xa_live *live, uintptr_t address, struct xa_live_block block) {
  for (unsigned level = 0; level < LEVELS && map_level(live, level); level++) {
    struct group *group = group_for(live, level, address);
    for (unsigned slot = 0; slot < GROUP_SLOTS; slot++) {
      _Atomic uintptr_t *key = &group->keys[slot];
      uintptr_t seen = atomic_load(key);
      if (seen != EMPTY || !atomic_compare_exchange_strong(key, &seen, FILLING)) continue;
      write_record(&group->records[slot], block);
      xa_filter_add(&live->filter, address);
      /* Release: whoever finds the key finds the record complete. */
      atomic_store_explicit(key, address, memory_order_release);
      return true;
    }
  }
  return false;
}

struct xa_live_claim xa_live_detach(struct xa_live *live, uintptr_t address) {
  struct xa_live_claim none = {0};
  if (address <= DETACHED || !xa_filter_may_hold(&live->filter, address)) return none;
  for (unsigned level = 0; level < LEVELS; level++) {
    struct group *group = group_for(live, level, address);
    if (!group) break;
    for (unsigned slot = 0; slot < GROUP_SLOTS; slot++) {
      if (atomic_load(&group->keys[slot]) != address) continue;
      atomic_store_explicit(&group->keys[slot], DETACHED, memory_order_release);
      return (struct xa_live_claim){address, &group->keys[slot], &group->records[slot]};
    }
  }
  return none;
}

void xa_live_reattach(struct xa_live_claim claim) {
  atomic_store_explicit(claim.key, claim.address, memory_order_release);
}

xa_stack_id xa_live_erase(struct xa_live *live, struct xa_live_claim claim) {
  xa_stack_id stack = atomic_load(&claim.record->stack);
  /* Release: the slot's next user writes only after the read above. */
  atomic_store_explicit(claim.key, EMPTY, memory_order_release);
  xa_filter_remove(&live->filter, claim.address);
  return stack;
}

void xa_live_visit(const struct xa_live *live, xa_live_visitor *visit, void *context) {
  for (unsigned level = 0; level < LEVELS; level++) {
    const struct group *groups = atomic_load(&live->levels[level]);
    if (!groups) break;
    for (size_t i = 0; i < groups_in(live, level); i++) {
      for (unsigned slot = 0; slot < GROUP_SLOTS; slot++) {
        struct xa_live_block block;
        if (read_record(&groups[i], slot, &block)) visit(context, &block);
      }
    }
  }
}
