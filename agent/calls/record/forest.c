#include "agent/calls/record/forest.h"

#include "agent/calls/record/outside.h"
#include "base/memory.h"

/* Fractions of the memory limit, of which all tables may take half. */
enum { ONE_TREE = 5, SMALL_TREE = 256, ALL_TREES = 4 };
enum { LEAST_SMALL_TREE = 16 * 1024 };

/* A copy of the limit, as hooks may not call for it. */
static _Atomic size_t memory_limit;
static _Atomic size_t bytes_in_trees;

static void *map_for_tree(size_t size) {
  void *block = xa_outside_map(size);
  if (block) XA_ADD(bytes_in_trees, size);
  return block;
}

static void unmap_for_tree(void *block, size_t size) {
  xa_outside_unmap(block, size);
  XA_ADD(bytes_in_trees, -size);
}

static bool is_large(size_t tree_size) {
  return tree_size > XA_MAX(XA_PEEK(memory_limit) / SMALL_TREE, LEAST_SMALL_TREE);
}

static bool is_forest_crowded(size_t tree_size) {
  return is_large(tree_size) && XA_PEEK(bytes_in_trees) > XA_PEEK(memory_limit) / ALL_TREES;
}

void xa_forest_plant(struct xa_tree *tree) {
  static const struct xa_tree_memory memory = {map_for_tree, unmap_for_tree, is_forest_crowded};
  XA_POKE(memory_limit, xa_memory_limit());
  xa_tree_init(tree, &memory, xa_memory_limit() / ONE_TREE);
}

bool xa_forest_is_overgrown(const struct xa_tree *tree) {
  return is_large(XA_PEEK(tree->size)) || XA_PEEK(tree->has_overflowed);
}
