/* Takes the news from one thread's recorder: what it has added since it was last read.
 * Context: the reader's lock. Where `posting` has no ledger, the news is thrown away. */
#pragma once

#include <stdint.h>

#include "agent/calls/record/recorder.h"
#include "agent/calls/report/ledger.h"

/* `slot_owners` are the functions that the inline counters count. */
void xa_take_counters(const struct xa_posting *posting, struct xa_recorder *recorder,
                      const uint32_t slot_owners[XA_INLINE_SLOTS]);

/* With the time of the call that is running. */
void xa_take_trees(const struct xa_posting *posting, struct xa_recorder *recorder);

/* Also clears the tree, and gives it back to its thread. */
void xa_take_retired_tree(const struct xa_posting *posting, struct xa_recorder *recorder,
                          struct xa_tree *tree);

/* The calls that were counted outside any recorder. */
void xa_take_strays(const struct xa_posting *posting);
