/* A tree of entries, each found by its parent and a key. One thread writes it while another walks
 * it. Entries never move, and are freed only all at once, when the writer has let go: that is why
 * neither side takes a lock. entries.h says what the entries are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/calls/tree/entries.h"

#define XA_TREE_SMALL_BITS 7

struct xa_tree_memory {
  void *(*allocate)(size_t size); /* Zeroed. */
  void (*release)(void *block, size_t size);
  bool (*is_crowded)(size_t tree_size); /* Optional: a tree this large may add no stacks. */
};

struct xa_tree {
  /* The writer's. */
  struct xa_entry **buckets;
  unsigned shift;        /* Leaves as many bits of a hash as there are buckets. */
  bool is_out_of_memory; /* It asks for no more until this is cleared. */
  size_t entry_count, limit;
  const struct xa_tree_memory *memory;
  struct xa_tree_chunk *last;

  _Atomic(struct xa_tree_chunk *) first;
  _Atomic size_t size;
  _Atomic bool has_overflowed;

  struct xa_node root;
  struct xa_node unplaced; /* Stands for outermost functions that found no room. */
  struct xa_entry *small_buckets[1 << XA_TREE_SMALL_BITS];
};

/* Needs no memory yet, and will take `limit` bytes at most. `tree` must be zeroed. */
void xa_tree_init(struct xa_tree *tree, const struct xa_tree_memory *memory, size_t limit);

/* Frees every entry, and leaves the tree as it was made. Context: outside hooks. */
void xa_tree_clear(struct xa_tree *tree);

static inline struct xa_entry **xa_tree_bucket(const struct xa_tree *tree,
                                               const struct xa_node *parent, xa_key key) {
  /* Only the rest is scrambled: functions that lie together, and so tend to be called together,
   * then share cache lines here too. */
  uint64_t rest = ((uintptr_t)parent + (key >> XA_FUNCTION_BITS)) * UINT64_C(0x9e3779b97f4a7c15);
  return &tree->buckets[(rest + ((uint64_t)key << tree->shift)) >> tree->shift];
}

/* Context, for both: the writer. The result is the struct that the key's kind calls for. */
static inline void *xa_tree_find(const struct xa_tree *tree, const struct xa_node *parent,
                                 xa_key key) {
  struct xa_entry *entry = *xa_tree_bucket(tree, parent, key);
  while (entry && XA_UNLIKELY(entry->parent != parent || entry->key != key)) entry = entry->next;
  return entry;
}

/* NULL if there is no room. Stacks may take three quarters of the limit, so that a tree that is
 * full of them still has room for counts, latencies and slow calls. */
void *xa_tree_find_or_add(struct xa_tree *tree, struct xa_node *parent, xa_key key);

/* Visits the entries, `unplaced` first, and plain nodes in the order of their making.
 * Context: any thread. */
void xa_tree_walk(struct xa_tree *tree, void (*visit)(struct xa_entry *entry, void *context),
                  void *context);
