#include "agent/calls/record/shadow.h"

#include "agent/calls/record/outside.h"
#include "agent/calls/record/ticks.h"
#include "agent/labels/labels.h"

/* On a stack whose bounds we do not know, a callee further down than this is taken to be on yet
 * another. A wrong guess loses the caller's latency; the opposite guess would invent a stack. */
enum { SAME_STACK = 12 * 1024 };

enum { DEPARTURE_BITS = 12 };

_Atomic uint64_t xa_slow_call_ticks = UINT64_MAX;

/* When a call at about this stack pointer last ended on a thread that did not have it open. A fiber
 * that moves leaves its calls behind, and may come back to that thread inside different ones. */
static _Atomic uint64_t departures[1 << DEPARTURE_BITS];

static _Atomic uint64_t *departure_at(uintptr_t sp) {
  return &departures[(uint64_t)sp * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DEPARTURE_BITS)];
}

static struct xa_call *top_of(const struct xa_recorder *self) {
  return XA_PEEK(self->top);
}

static void drop_top(struct xa_recorder *self) {
  xa_shadow_set_top(self, top_of(self) - 1);
  XA_ADD(xa_call_losses.abandoned, 1);
}

/* Whether an event at `sp` shows that `call` is over, or out of our sight. One at the very same
 * place is left for the caller to judge. */
static bool is_over(const struct xa_recorder *self, const struct xa_call *call, uintptr_t sp) {
  if (call->function == 0) return false;
  bool is_on_own_stack = xa_is_on_own_stack(self, sp);
  if (!(call->flags & XA_CALL_ON_OTHER_STACK)) {
    return (is_on_own_stack && call->sp < sp) || !xa_call_is_witnessed(call);
  }
  if (is_on_own_stack || XA_PEEK(*departure_at(call->sp)) > call->start) return true;
  if (xa_is_on_signal_stack(self, sp))
    return xa_is_on_signal_stack(self, call->sp) && call->sp < sp;
  return call->sp - sp > SAME_STACK;
}

static void drop_calls_over(struct xa_recorder *self, uintptr_t sp) {
  while (is_over(self, top_of(self), sp)) drop_top(self);
}

/* Finds the call's node under its caller's. False if it has to share that one. */
static bool place(struct xa_recorder *self, struct xa_call *call) {
  struct xa_tree *tree = XA_PEEK(self->tree);
  struct xa_node *caller = call[-1].node;
  struct xa_node *node = xa_tree_find_or_add(tree, caller, call->function);
  call->node = node ? node : caller == self->root ? &tree->unplaced : caller;
  call->flags = node ? call->flags & ~XA_CALL_UNPLACED : call->flags | XA_CALL_UNPLACED;
  return node != NULL;
}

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
  for (struct xa_call *call = self->calls + 1; call <= top_of(self); call++) place(self, call);
}

/* Removes the calls whose exits will not be seen; true if there were any. */
static bool weed(struct xa_recorder *self) {
  struct xa_call *top = top_of(self);
  struct xa_call *kept = self->calls;
  for (struct xa_call *call = kept + 1; call <= top && xa_call_is_witnessed(call); call++) {
    if (xa_call_is_orphan(call, XA_PEEK(self->epoch))) continue;
    if (++kept != call) *kept = *call;
  }
  xa_shadow_set_top(self, kept);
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
  /* GCC's exit hook may be a tail call, from higher on the stack than the call that it ends. */
  if (!(top_of(self)->flags & XA_CALL_BY_GCC_HOOK)) drop_calls_over(self, sp);
  self->needs_replanting |= weed(self);
  XA_POKE(self->epoch, epoch);
  XA_PEEK(self->tree)->is_out_of_memory = false;
  xa_shadow_charge(self, top_of(self)->node, xa_ticks());

  struct xa_tree *old_tree = move_to_new_tree(self);
  if (old_tree || self->needs_replanting || (top_of(self)->flags & XA_CALL_UNPLACED)) replant(self);
  self->needs_replanting = false;
  self->gate = epoch;
  if (!old_tree) return;
  /* Release: the reader must find all that was written to the tree, and no call that uses it. */
  atomic_store_explicit(&self->retired_tree, old_tree, memory_order_release);
  xa_outside_wake_governor();
}

/* The shallow array stays where it is, as the reader may be looking at it. */
static bool make_room(struct xa_recorder *self) {
  if (top_of(self) < self->deepest) return true;
  struct xa_tree *tree = XA_PEEK(self->tree);
  if (self->calls != self->shallow_calls || tree->is_out_of_memory) return false;
  struct xa_call *calls = xa_outside_map(XA_DEEPEST_CALLS * sizeof *calls);
  tree->is_out_of_memory = !calls;
  if (!calls) return false;
  for (size_t i = 0; i < XA_SHALLOW_CALLS; i++) calls[i] = self->calls[i];
  xa_shadow_set_top(self, &calls[XA_SHALLOW_CALLS - 1]);
  self->calls = calls;
  self->deepest = &calls[XA_DEEPEST_CALLS - 1];
  return true;
}

/* A call that has no room for its stack is counted alone, and its time stays with its caller. */
static void open_call(struct xa_recorder *self, uint32_t function, uintptr_t sp, uint32_t flags,
                      uintptr_t witness) {
  if (!make_room(self)) {
    if (xa_function(function)->counts_at_exit) return;
    XA_ADD(xa_call_losses.deep_stacks, 1);
    xa_recorder_count(self, function);
    return;
  }
  struct xa_call *call = top_of(self) + 1;
  call->sp = sp;
  call->function = function;
  call->flags = flags | self->ordinary_flags;
  if (!xa_is_on_own_stack(self, sp)) call->flags |= XA_CALL_CAREFUL | XA_CALL_ON_OTHER_STACK;
  call->witness = call->flags & XA_CALL_CAREFUL ? witness : xa_arch_witness(sp);
  if (place(self, call)) {
    XA_BUMP(call->node->calls, 1);
  } else {
    XA_ADD(xa_call_losses.stacks, 1);
    xa_recorder_count(self, function);
  }
  /* Last, so that the call's latency holds none of our work. */
  call->start = xa_ticks();
  xa_shadow_charge(self, call[-1].node, call->start);
  xa_shadow_set_top(self, call);
}

static void keep_if_slow(struct xa_recorder *self, const struct xa_call *call, uint64_t ticks) {
  if (ticks == 0 || ticks < XA_PEEK(xa_slow_call_ticks)) return;
  struct xa_tree *tree = XA_PEEK(self->tree);
  struct xa_slow_calls *slow =
      xa_tree_find_or_add(tree, &tree->root, XA_KEY(XA_ENTRY_SLOW_CALLS, call->function));
  if (!slow) XA_ADD(xa_call_losses.slow_calls, 1);
  struct xa_slow_call *kept = slow ? xa_slow_calls_make_room(slow, ticks) : NULL;
  if (!kept) return;
  XA_POKE(kept->end, call->start + ticks);
  XA_POKE(kept->caller, call[-1].node);
  XA_POKE(kept->span_id, xa_thread_context.span_id);
  XA_POKE(kept->root_span_id, xa_thread_context.root_span_id);
  /* Release: the reader must find the rest, and the caller's node, filled in. */
  atomic_store_explicit(&kept->ticks, ticks, memory_order_release);
}

static void add_latency(struct xa_recorder *self, uint32_t function, uint64_t ticks) {
  uint32_t bucket = xa_latency_bucket(ticks);
  struct xa_latencies *row =
      xa_tree_find_or_add(XA_PEEK(self->tree), self->root, xa_latency_key(function, bucket));
  if (!row) {
    XA_ADD(xa_call_losses.latencies, 1);
    return;
  }
  _Atomic uint32_t *count = &row->counts[bucket % XA_LATENCY_ROW];
  XA_BUMP(*count, 1);
  if (XA_PEEK(*count) > INT32_MAX) { /* Move on before it wraps. */
    XA_POKE(self->wants_new_tree, true);
    self->gate = 0;
  }
}

void xa_shadow_close_top(struct xa_recorder *self, uint64_t now) {
  const struct xa_call *call = top_of(self);
  xa_shadow_charge(self, call->node, now);
  xa_shadow_set_top(self, top_of(self) - 1);
  if (call->flags & XA_CALL_INHERITED) return;
  /* The counters of two cores may differ by a few ticks. */
  uint64_t ticks = now > call->start ? now - call->start : 0;
  add_latency(self, call->function, ticks);
  keep_if_slow(self, call, ticks);
}

static bool is_at(const struct xa_call *call, uintptr_t sp) {
  return call->sp == sp && call->function != 0;
}

void xa_shadow_enter(struct xa_recorder *self, uint32_t function, uintptr_t sp) {
  drop_calls_over(self, sp);
  if (is_at(top_of(self), sp)) {
    if (top_of(self)->function == function && xa_function(function)->counts_at_exit) {
      if (!XA_PEEK(xa_function(function)->has_looped))
        XA_POKE(xa_function(function)->has_looped, true);
      return;
    }
    drop_top(self);
    drop_calls_over(self, sp);
  }
  open_call(self, function, sp, 0, 0);
}

bool xa_shadow_exit(struct xa_recorder *self, uint32_t function, uintptr_t sp) {
  drop_calls_over(self, sp);
  if (is_at(top_of(self), sp)) {
    if (top_of(self)->function == function) {
      xa_shadow_close_top(self, xa_ticks());
      return true;
    }
    drop_top(self);
  }
  if (!xa_is_on_own_stack(self, sp)) XA_POKE(*departure_at(sp), xa_ticks());
  return false;
}

/* Functions that were inlined into one another share their place and their call site. */
static bool was_inlined_into_top(const struct xa_recorder *self, uint32_t function, uintptr_t sp,
                                 uintptr_t call_site) {
  for (const struct xa_call *call = top_of(self); is_at(call, sp); call--) {
    if (call->witness != call_site || call->function == function) return false;
  }
  return true;
}

void xa_shadow_enter_by_hook(struct xa_recorder *self, uint32_t function, uintptr_t sp,
                             uintptr_t call_site) {
  drop_calls_over(self, sp);
  while (!was_inlined_into_top(self, function, sp, call_site)) drop_top(self);
  open_call(self, function, sp, XA_CALL_CAREFUL | XA_CALL_BY_GCC_HOOK, call_site);
}

void xa_shadow_exit_by_hook(struct xa_recorder *self, uint32_t function, uintptr_t sp,
                            uintptr_t call_site) {
  struct xa_call *call = top_of(self);
  if (call == self->deepest && sp < call->sp) return; /* It was too deep to be opened. */
  /* Whatever lies above the call was left by longjmp, and so lies no higher on the stack. */
  for (; call->function != function || call->witness != call_site; call--) {
    if (call->function == 0 || call->sp > sp) return;
  }
  while (top_of(self) > call) drop_top(self);
  xa_shadow_close_top(self, xa_ticks());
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
  struct xa_call *call = top_of(self);
  while (call->function != 0 && xa_call_is_orphan(call, XA_PEEK(self->epoch))) call--;
  xa_shadow_charge(self, call->node, xa_ticks());
  while (top_of(self)->function != 0) drop_top(self);
}

void xa_shadow_inherit(struct xa_recorder *self, const struct xa_recorder *parents) {
  XA_POKE(self->epoch, XA_PEEK(parents->epoch));
  if (XA_PEEK(parents->busy_at)) return;
  for (const struct xa_call *call = parents->calls + 1; call <= top_of(parents); call++) {
    if (!make_room(self)) break;
    struct xa_call *copy = top_of(self) + 1;
    *copy = *call;
    copy->flags |= XA_CALL_INHERITED;
    place(self, copy);
    xa_shadow_set_top(self, copy);
  }
}
