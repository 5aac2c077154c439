/* Shares the memory limit among the threads' trees.
 *
 * Only its own thread can give up a tree, and one that blocks for good never does. So large trees
 * together may take only a part of the limit, and there is always room for small ones. */
#pragma once

#include "agent/calls/tree/tree.h"

/* Makes a zeroed tree a thread's. Context: outside hooks. */
void xa_forest_plant(struct xa_tree *tree);

/* Whether the tree is worth beginning afresh, so that old stacks do not crowd out new ones. */
bool xa_forest_is_overgrown(const struct xa_tree *tree);
