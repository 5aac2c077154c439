/* One window's calls, from all threads. It is a call tree like theirs, with the threads' names at
 * its top, so that threads of one name merge. Whatever finds no room keeps its total: calls lose
 * their stack, and time goes to the nearest caller that has room. Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/calls/tree/tree.h"

/* NULL if memory ran out. */
struct xa_tree *xa_ledger_new(void);
void xa_ledger_free(struct xa_tree *ledger);

/* The node under which a thread's calls go. */
struct xa_node *xa_ledger_thread(struct xa_tree *ledger, const char name[XA_THREAD_NAME_SIZE]);

/* Where one thread's tree goes: `thread` is the twin of its root. */
struct xa_posting {
  struct xa_tree *ledger;
  struct xa_node *thread;
  pid_t thread_id;
  uint32_t stamp; /* Not 0, and new for each harvest. */
};

/* `node`, `row` and `caller` are in the thread's tree. */
void xa_ledger_add_node(const struct xa_posting *posting, struct xa_node *node, uint64_t calls,
                        uint64_t ticks);
void xa_ledger_add_latencies(const struct xa_posting *posting, const struct xa_entry *row,
                             const uint32_t counts[XA_LATENCY_ROW]);
void xa_ledger_add_slow_call(const struct xa_posting *posting, xa_key key,
                             const struct xa_slow_call *call);

/* `key` is of kind XA_ENTRY_COUNTED or XA_ENTRY_COUNTED_INLINE. */
void xa_ledger_add_counted(const struct xa_posting *posting, xa_key key, uint64_t calls);
