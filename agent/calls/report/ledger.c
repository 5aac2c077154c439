#include "agent/calls/report/ledger.h"

#include <string.h>

#include "agent/calls/record/recorder.h"
#include "base/hash.h"
#include "base/memory.h"

enum { LEDGER_SHARE = 6 }; /* Of the memory limit. */

static void release(void *block, size_t size) {
  (void)size;
  xa_free(block);
}

/* Working memory, so that there is room to report tables that are full. */
static const struct xa_tree_memory ledger_memory = {.allocate = xa_alloc, .release = release};

struct xa_tree *xa_ledger_new(void) {
  struct xa_tree *ledger = xa_alloc(sizeof *ledger);
  if (!ledger) return NULL;
  xa_tree_init(ledger, &ledger_memory, xa_memory_limit() / LEDGER_SHARE);
  return ledger;
}

void xa_ledger_free(struct xa_tree *ledger) {
  if (!ledger) return;
  xa_tree_clear(ledger);
  xa_free(ledger);
}

struct xa_node *xa_ledger_thread(struct xa_tree *ledger, const char name[XA_THREAD_NAME_SIZE]) {
  size_t length = strnlen(name, XA_THREAD_NAME_SIZE - 1);
  if (length == 0) return &ledger->root;
  for (xa_key hash = (xa_key)xa_hash_bytes(0, name, length);; hash++) {
    struct xa_named_node *named = xa_tree_find_or_add(
        ledger, &ledger->root, XA_KEY(XA_ENTRY_THREAD_NAME, XA_KEY_VALUE(hash)));
    if (!named) return &ledger->root;
    if (!named->name[0]) memcpy(named->name, name, length);
    if (strncmp(named->name, name, XA_THREAD_NAME_SIZE - 1) == 0) return &named->node;
  }
}

static bool is_of_stack(const struct xa_node *node) {
  enum xa_entry_kind kind = XA_KEY_KIND(node->entry.key);
  return kind == XA_ENTRY_FUNCTION || kind == XA_ENTRY_UNPLACED;
}

/* The ledger's node for `node`, given the one for its parent. */
static struct xa_node *twin_under(struct xa_tree *ledger, struct xa_node *parent,
                                  const struct xa_node *node) {
  struct xa_node *twin = xa_tree_find_or_add(ledger, parent, node->entry.key);
  if (twin) return twin;
  return is_of_stack(parent) || !is_of_stack(node) ? parent : &ledger->unplaced;
}

/* Twins are remembered for the length of a posting. The climb to the nearest node that has one
 * leaves a trail in `twin`, as a host's stack may be too small to recurse on. */
static struct xa_node *twin_of(const struct xa_posting *posting, struct xa_node *node) {
  struct xa_node *trail = NULL;
  for (; node->entry.parent && node->entry.note != posting->stamp; node = node->entry.parent) {
    node->twin = trail;
    trail = node;
  }
  struct xa_node *twin = node->entry.parent ? node->twin : posting->thread;
  while (trail) {
    node = trail;
    trail = node->twin;
    node->twin = twin = twin_under(posting->ledger, twin, node);
    node->entry.note = posting->stamp;
  }
  return twin;
}

void xa_ledger_add_counted(const struct xa_posting *posting, xa_key key, uint64_t calls) {
  struct xa_node *node = xa_tree_find_or_add(posting->ledger, posting->thread, key);
  if (node) {
    XA_BUMP(node->calls, calls);
  } else {
    XA_ADD(xa_call_losses.calls, calls);
  }
}

void xa_ledger_add_node(const struct xa_posting *posting, struct xa_node *node, uint64_t calls,
                        uint64_t ticks) {
  struct xa_node *twin = twin_of(posting, node);
  XA_BUMP(twin->ticks, ticks);
  bool is_placed =
      twin->entry.key == node->entry.key && twin != twin_of(posting, node->entry.parent);
  if (is_placed) {
    XA_BUMP(twin->calls, calls);
  } else if (calls > 0) {
    XA_ADD(xa_call_losses.stacks, calls);
    struct xa_posting nameless = {.ledger = posting->ledger, .thread = &posting->ledger->root};
    xa_ledger_add_counted(&nameless, XA_KEY(XA_ENTRY_COUNTED, node->entry.key), calls);
  }
}

/* Latencies are split by the user's labels, and not by thread. */
void xa_ledger_add_latencies(const struct xa_posting *posting, const struct xa_entry *row,
                             const uint32_t counts[XA_LATENCY_ROW]) {
  struct xa_tree *tree = posting->ledger;
  struct xa_node *root = &tree->root;
  if (row->parent->entry.parent) root = twin_under(posting->ledger, root, row->parent);
  struct xa_latencies *twin = xa_tree_find_or_add(tree, root, row->key);
  for (size_t i = 0; i < XA_LATENCY_ROW; i++) {
    if (twin) {
      twin->totals[i] += counts[i];
    } else {
      XA_ADD(xa_call_losses.latencies, counts[i]);
    }
  }
}

void xa_ledger_add_slow_call(const struct xa_posting *posting, xa_key key,
                             const struct xa_slow_call *call) {
  struct xa_tree *tree = posting->ledger;
  struct xa_slow_calls *slow = xa_tree_find_or_add(tree, &tree->root, key);
  if (!slow) XA_ADD(xa_call_losses.slow_calls, 1);
  struct xa_slow_call *kept = slow ? xa_slow_calls_make_room(slow, XA_PEEK(call->ticks)) : NULL;
  if (!kept) return;
  *kept = *call;
  XA_POKE(kept->caller, twin_of(posting, XA_PEEK(call->caller)));
  kept->thread_id = posting->thread_id;
}
