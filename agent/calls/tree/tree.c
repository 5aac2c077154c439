#include "agent/calls/tree/tree.h"

#include <stdalign.h>
#include <string.h>

enum { FIRST_CHUNK = 8 * 1024, LARGEST_CHUNK = 256 * 1024, HASH_BITS = 64, GROWTH_BITS = 2 };

/* Plain nodes fill a chunk from its end, and other entries from its start. So nodes that were made
 * together lie together. */
struct xa_tree_chunk {
  _Atomic(struct xa_tree_chunk *) next;
  _Atomic size_t used; /* Of `entries`, from their start. */
  _Atomic size_t node_count;
  size_t size;
  alignas(struct xa_node) unsigned char entries[];
};

static struct xa_entry *node_in(struct xa_tree_chunk *chunk, size_t number) {
  return &((struct xa_node *)((char *)chunk + chunk->size) - 1 - number)->entry;
}

static size_t entry_size(xa_key key) {
  switch (XA_KEY_KIND(key)) {
    case XA_ENTRY_LATENCIES:
      return sizeof(struct xa_latencies);
    case XA_ENTRY_SLOW_CALLS:
      return sizeof(struct xa_slow_calls);
    case XA_ENTRY_THREAD_NAME:
      return sizeof(struct xa_named_node);
    default:
      return sizeof(struct xa_node);
  }
}

static size_t bucket_count(unsigned shift) {
  return (size_t)1 << (HASH_BITS - shift);
}

void xa_tree_init(struct xa_tree *tree, const struct xa_tree_memory *memory, size_t limit) {
  tree->memory = memory;
  tree->limit = limit;
  tree->buckets = tree->small_buckets;
  tree->shift = HASH_BITS - XA_TREE_SMALL_BITS;
  tree->root.entry.key = XA_KEY(XA_ENTRY_ROOT, 0);
  tree->unplaced.entry.key = XA_KEY(XA_ENTRY_UNPLACED, 0);
  tree->unplaced.entry.parent = &tree->root;
}

static void release_buckets(struct xa_tree *tree, struct xa_entry **buckets, unsigned shift) {
  if (buckets == tree->small_buckets) return;
  size_t size = bucket_count(shift) * sizeof(struct xa_entry *);
  tree->memory->release((void *)buckets, size);
  XA_BUMP(tree->size, -size);
}

void xa_tree_clear(struct xa_tree *tree) {
  const struct xa_tree_memory *memory = tree->memory;
  size_t limit = tree->limit;
  release_buckets(tree, tree->buckets, tree->shift);
  for (struct xa_tree_chunk *chunk = XA_PEEK(tree->first), *next; chunk; chunk = next) {
    next = XA_PEEK(chunk->next);
    memory->release(chunk, chunk->size);
  }
  memset(tree, 0, sizeof *tree);
  xa_tree_init(tree, memory, limit);
}

void xa_tree_walk(struct xa_tree *tree, void (*visit)(struct xa_entry *entry, void *context),
                  void *context) {
  visit(&tree->unplaced.entry, context);
  /* Acquire, each time: pairs with the releases in add_chunk() and add_entry(). */
  struct xa_tree_chunk *chunk = atomic_load_explicit(&tree->first, memory_order_acquire);
  while (chunk) {
    /* First: a chunk that has a successor is complete, so the walk leaves no gap. */
    struct xa_tree_chunk *next = atomic_load_explicit(&chunk->next, memory_order_acquire);
    size_t node_count = atomic_load_explicit(&chunk->node_count, memory_order_acquire);
    for (size_t i = 0; i < node_count; i++) visit(node_in(chunk, i), context);
    size_t used = atomic_load_explicit(&chunk->used, memory_order_acquire);
    for (size_t at = 0; at < used;) {
      struct xa_entry *entry = (struct xa_entry *)&chunk->entries[at];
      at += entry_size(entry->key);
      visit(entry, context);
    }
    chunk = next;
  }
}

static void *allocate(struct xa_tree *tree, size_t size) {
  if (tree->is_out_of_memory || XA_PEEK(tree->size) + size > tree->limit) return NULL;
  void *block = tree->memory->allocate(size);
  tree->is_out_of_memory = !block;
  if (block) XA_BUMP(tree->size, size);
  return block;
}

/* At the end of its chain: what a program does for the first time late, it seldom does often. */
static void link_entry(struct xa_entry *entry, void *argument) {
  struct xa_tree *tree = argument;
  if (entry == &tree->unplaced.entry) return;
  struct xa_entry **link = xa_tree_bucket(tree, entry->parent, entry->key);
  while (*link) link = &(*link)->next;
  entry->next = NULL;
  atomic_signal_fence(memory_order_seq_cst);
  *link = entry;
}

/* Without room for more buckets, the chains just get longer. The fences keep `shift` from ever
 * promising more buckets than there are, should a signal handler leave by longjmp. */
static void spread(struct xa_tree *tree) {
  unsigned old_shift = tree->shift;
  unsigned shift = old_shift - GROWTH_BITS;
  struct xa_entry **old_buckets = tree->buckets;
  struct xa_entry **buckets =
      (struct xa_entry **)allocate(tree, bucket_count(shift) * sizeof(struct xa_entry *));
  if (!buckets) return;
  tree->buckets = buckets;
  atomic_signal_fence(memory_order_seq_cst);
  tree->shift = shift;
  atomic_signal_fence(memory_order_seq_cst);
  xa_tree_walk(tree, link_entry, tree);
  release_buckets(tree, old_buckets, old_shift);
}

static bool add_chunk(struct xa_tree *tree) {
  struct xa_tree_chunk *last = tree->last;
  size_t size = last ? XA_MIN(last->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
  while (size > FIRST_CHUNK && size > tree->limit / 16) size /= 2;
  struct xa_tree_chunk *chunk = allocate(tree, size);
  if (!chunk) return false;
  chunk->size = size;
  atomic_store_explicit(last ? &last->next : &tree->first, chunk, memory_order_release);
  tree->last = chunk;
  return true;
}

static bool may_add_stack(const struct xa_tree *tree) {
  size_t size = XA_PEEK(tree->size);
  return size <= tree->limit / 4 * 3 &&
         !(tree->memory->is_crowded && tree->memory->is_crowded(size));
}

static size_t room_in(const struct xa_tree_chunk *chunk) {
  return chunk->size - sizeof *chunk - XA_PEEK(chunk->used) -
         XA_PEEK(chunk->node_count) * sizeof(struct xa_node);
}

static bool make_room(struct xa_tree *tree, xa_key key) {
  enum xa_entry_kind kind = XA_KEY_KIND(key);
  bool is_of_stack = kind == XA_ENTRY_FUNCTION || kind == XA_ENTRY_THREAD_NAME;
  if (is_of_stack && !may_add_stack(tree)) return false;
  return (tree->last && room_in(tree->last) >= entry_size(key)) || add_chunk(tree);
}

static struct xa_entry *add_entry(struct xa_tree_chunk *chunk, struct xa_node *parent, xa_key key) {
  bool is_node = entry_size(key) == sizeof(struct xa_node);
  _Atomic size_t *mark = is_node ? &chunk->node_count : &chunk->used;
  size_t at = XA_PEEK(*mark);
  struct xa_entry *entry = is_node ? node_in(chunk, at) : (struct xa_entry *)&chunk->entries[at];
  entry->parent = parent;
  entry->key = key;
  atomic_store_explicit(mark, at + (is_node ? 1 : entry_size(key)), memory_order_release);
  return entry;
}

void *xa_tree_find_or_add(struct xa_tree *tree, struct xa_node *parent, xa_key key) {
  struct xa_entry *entry = xa_tree_find(tree, parent, key);
  if (entry) return entry;
  if (!make_room(tree, key)) {
    XA_POKE(tree->has_overflowed, true);
    return NULL;
  }
  entry = add_entry(tree->last, parent, key);
  atomic_signal_fence(memory_order_seq_cst);
  link_entry(entry, tree);
  if (++tree->entry_count > bucket_count(tree->shift) / 2) spread(tree);
  return entry;
}
