/* The upkeep of a shadow stack between events: its birth and death, and its catching up with the
 * epoch, the labels and the tree. */
#include "agent/calls/record/durations.h"
#include "agent/calls/record/outside.h"
#include "agent/calls/record/shadow.h"
#include "agent/calls/record/stack.h"
#include "agent/calls/record/ticks.h"
#include "agent/labels/labels.h"

/* Finds every open call's node again, after the tree, the labels or its callers have changed. */
static void replant(struct xa_recorder *self) {
  struct xa_tree *tree = XA_PEEK(self->tree);
  xa_label_set labels = xa_thread_context.labels;
  self->root = &tree->root;
  if (labels) {
    struct xa_node *root = xa_tree_find_or_add(tree, &tree->root, XA_KEY(XA_ENTRY_LABELS, labels));
    if (root) self->root = root;
  }
  self->calls[0].node = self->root;
  for (struct xa_call *call = self->calls + 1; call <= xa_stack_top(self); call++)
    xa_stack_place(self, call);
}

/* Removes the calls whose exits will not be seen; true if there were any. */
static bool weed(struct xa_recorder *self, uintptr_t sp) {
  struct xa_call *top = xa_stack_top(self);
  struct xa_call *kept = self->calls;
  for (struct xa_call *call = kept + 1; call <= top && !xa_stack_is_replaced(self, call, sp);
       call++) {
    if (xa_call_is_orphan(call, XA_PEEK(self->epoch))) continue;
    if (++kept != call) xa_call_copy(kept, call);
  }
  xa_shadow_set_top(self, kept);
  if (kept != top) XA_ADD(xa_call_losses.abandoned, (uint64_t)(top - kept));
  return kept != top;
}

static struct xa_tree *move_to_new_tree(struct xa_recorder *self) {
  /* Acquire: the reader has cleared the other tree. */
  if (!XA_PEEK(self->wants_new_tree) ||
      atomic_load_explicit(&self->retired_tree, memory_order_acquire)) {
    return NULL;
  }
  XA_POKE(self->wants_new_tree, false);
  struct xa_tree *old = XA_PEEK(self->tree);
  XA_POKE(self->tree, &self->trees[old == &self->trees[0]]);
  return old;
}

void xa_shadow_sync(struct xa_recorder *self, uintptr_t sp) {
  /* Acquire: pairs with xa_epoch_advance(). */
  uint32_t epoch = atomic_load_explicit(&xa_epoch, memory_order_acquire);
  xa_stack_finish_growing(self);
  /* GCC's exit hook may be a tail call, from higher on the stack than the call that it ends. */
  if (!(xa_stack_top(self)->flags & XA_CALL_BY_GCC_HOOK)) xa_stack_drop_calls_over(self, sp);
  self->needs_replanting |= weed(self, sp);
  XA_POKE(self->epoch, epoch);
  XA_PEEK(self->tree)->is_out_of_memory = false;
  xa_shadow_charge(self, xa_stack_top(self)->node, xa_ticks());

  xa_durations_catch_up(self);
  struct xa_tree *old_tree = move_to_new_tree(self);
  if (old_tree || self->needs_replanting || (xa_stack_top(self)->flags & XA_CALL_UNPLACED)) {
    replant(self);
  }
  self->needs_replanting = false;
  self->gate = epoch;
  if (!old_tree) return;
  /* Release: the reader must find all that was written to the tree, and no call that uses it. */
  atomic_store_explicit(&self->retired_tree, old_tree, memory_order_release);
  xa_outside_wake_governor();
}

void xa_shadow_begin(struct xa_recorder *self) {
  struct xa_call *sentinel = self->calls = self->shallow_calls;
  self->deepest = &self->calls[XA_SHALLOW_CALLS - 1];
  sentinel->sp = self->stack_high;
  sentinel->flags = self->ordinary_flags;
  sentinel->witness = xa_arch_witness(sentinel->sp);
  xa_shadow_set_top(self, sentinel);
  XA_POKE(self->last_event, xa_ticks());
  XA_POKE(self->epoch, XA_PEEK(xa_epoch));
  replant(self);
}

/* Calls are still open here if the thread was cancelled, or called pthread_exit, inside them. */
void xa_shadow_end(struct xa_recorder *self) {
  xa_durations_catch_up(self);
  struct xa_call *call = xa_stack_top(self);
  while (call->function != 0 && xa_call_is_orphan(call, XA_PEEK(self->epoch))) call--;
  xa_shadow_charge(self, call->node, xa_ticks());
  while (xa_stack_top(self)->function != 0) xa_stack_drop_top(self);
}

void xa_shadow_inherit(struct xa_recorder *self, const struct xa_recorder *parents) {
  XA_POKE(self->epoch, XA_PEEK(parents->epoch));
  if (XA_PEEK(parents->busy_at)) return;
  for (const struct xa_call *call = parents->calls + 1; call <= xa_stack_top(parents); call++) {
    if (!xa_stack_make_room(self)) break;
    struct xa_call *copy = xa_stack_top(self) + 1;
    xa_call_copy(copy, call);
    copy->flags |= XA_CALL_INHERITED;
    xa_stack_place(self, copy);
    xa_shadow_set_top(self, copy);
  }
}
