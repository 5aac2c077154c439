/* The sampled blocks that have not been freed, by address.
 *
 * Only the thread that owns a block adds or removes its address, so writers compete for empty slots
 * and nothing else. Records never move. Nobody waits, not even for a snapshot.
 * Context: any. No lock, no malloc, errno kept. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/heap/filter.h"
#include "agent/heap/sampler.h"
#include "agent/stacks/stacks.h"

struct xa_live;

struct xa_live_block {
  struct xa_weight weight;
  xa_stack_id stack;
  uint32_t birth;
};

/* A record whose block is being freed or resized. Snapshots still count it, but its address is
 * free for another thread to use. It must be passed to xa_live_erase() or xa_live_reattach(). */
struct xa_live_claim {
  uintptr_t address;
  _Atomic uintptr_t *key; /* NULL if the block has no record. */
  struct xa_live_record *record;
};

/* A table that grows to `most_bytes`, besides its filter, and lasts for ever; NULL if there is no
 * memory. */
struct xa_live *xa_live_new(size_t most_bytes);
const struct xa_filter *xa_live_filter(const struct xa_live *live);

/* False if there is no room. */
bool xa_live_add(struct xa_live *live, uintptr_t address, struct xa_live_block block);

struct xa_live_claim xa_live_detach(struct xa_live *live, uintptr_t address);
void xa_live_reattach(struct xa_live_claim claim);

/* Returns the record's stack. */
xa_stack_id xa_live_erase(struct xa_live *live, struct xa_live_claim claim);

typedef void xa_live_visitor(void *context, const struct xa_live_block *block);

/* Visits each block that lives throughout the call, and none that was freed before it. */
void xa_live_visit(const struct xa_live *live, xa_live_visitor *visit, void *context);
