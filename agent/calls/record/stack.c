#include "agent/calls/record/stack.h"

#include "agent/calls/record/outside.h"
#include "agent/calls/record/ticks.h"

/* On a stack whose bounds we do not know, a callee further down than this is taken to be on yet
 * another. A wrong guess loses the caller's latency; the opposite guess would invent a stack. */
enum { SAME_STACK = 12 * 1024 };

enum { DEPARTURE_BITS = 12 };

/* When a call at about this stack pointer last ended on a thread that did not have it open. A fiber
 * that moves leaves its calls behind, and may come back to that thread inside different ones. */
static _Atomic uint64_t departures[1 << DEPARTURE_BITS];

static _Atomic uint64_t *departure_at(uintptr_t sp) {
  return &departures[(uint64_t)sp * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DEPARTURE_BITS)];
}

void xa_stack_note_departure(uintptr_t sp) {
  XA_POKE(*departure_at(sp), xa_ticks());
}

void xa_stack_drop_top(struct xa_recorder *self) {
  struct xa_call *call = xa_stack_top(self);
  /* It may be a fiber's that will go on, and then its next turn or its exit passes for a call. */
  if ((call->flags & XA_CALL_ON_OTHER_STACK) && xa_function(call->function)->counts_at_exit) {
    XA_POKE(xa_function(call->function)->has_looped, true);
  }
  xa_shadow_set_top(self, call - 1);
  XA_ADD(xa_call_losses.abandoned, 1);
}

bool xa_stack_is_replaced(const struct xa_recorder *self, struct xa_call *call, uintptr_t sp) {
  if (xa_call_is_witnessed(call)) return false;
  if (XA_ARCH_WITNESS_IS_SURE) return true;
  /* A leaf that a signal interrupted has not saved its return address, nor need a function that
   * never returns. So the unwinder decides, once. From another stack it cannot. */
  if (!xa_is_on_own_stack(self, sp)) return false;
  if (xa_outside_call_is_gone(call->sp, call->witness, true)) return true;
  call->flags |= XA_CALL_VOUCHED_FOR;
  return false;
}

static bool is_over(const struct xa_recorder *self, struct xa_call *call, uintptr_t sp) {
  if (call->function == 0) return false;
  bool is_on_own_stack = xa_is_on_own_stack(self, sp);
  if (!(call->flags & XA_CALL_ON_OTHER_STACK)) {
    return (is_on_own_stack && call->sp < sp) || xa_stack_is_replaced(self, call, sp);
  }
  if (is_on_own_stack || XA_PEEK(*departure_at(call->sp)) > call->start) return true;
  if (xa_is_on_signal_stack(self, sp)) {
    return xa_is_on_signal_stack(self, call->sp) && call->sp < sp;
  }
  return call->sp - sp > SAME_STACK;
}

void xa_stack_drop_calls_over(struct xa_recorder *self, uintptr_t sp) {
  while (is_over(self, xa_stack_top(self), sp)) xa_stack_drop_top(self);
}

/* A witness outlives its call if the frames that took its place have not written there. On x86-64
 * that of the outermost such call never does. On ARM, a guess must not outweigh a witness. */
static bool is_top_gone(const struct xa_recorder *self) {
  const struct xa_call *call = xa_stack_top(self);
  if (call->function == 0 || (call->flags & XA_CALL_WITHOUT_WITNESS & ~XA_CALL_VOUCHED_FOR)) {
    return false;
  }
  if (!XA_ARCH_WITNESS_IS_SURE) return xa_outside_call_is_gone(call->sp, call->witness, false);
  while (call->function != 0 && xa_call_is_witnessed(call)) call--;
  return call->function != 0;
}

/* Where no stack can be added, every call would look new. */
static bool adds_stack(const struct xa_recorder *self, uint32_t function) {
  const struct xa_tree *tree = XA_PEEK(self->tree);
  const struct xa_call *top = xa_stack_top(self);
  bool is_too_deep = top == self->deepest && (self->deep_calls || tree->is_out_of_memory);
  return !is_too_deep && !XA_PEEK(tree->has_overflowed) && !xa_tree_find(tree, top->node, function);
}

void xa_stack_check_new_caller(struct xa_recorder *self, uint32_t function, uintptr_t sp) {
  if (!xa_is_on_own_stack(self, sp) || !adds_stack(self, function)) return;
  while (is_top_gone(self)) {
    xa_stack_drop_top(self);
    xa_stack_drop_calls_over(self, sp);
  }
}

bool xa_stack_place(struct xa_recorder *self, struct xa_call *call) {
  struct xa_tree *tree = XA_PEEK(self->tree);
  struct xa_node *caller = call[-1].node;
  struct xa_node *node = xa_tree_find_or_add(tree, caller, call->function);
  call->node = node ? node : caller == self->root ? &tree->unplaced : caller;
  call->flags = node ? call->flags & ~XA_CALL_UNPLACED : call->flags | XA_CALL_UNPLACED;
  return node != NULL;
}

/* The shallow array stays where it is, as the reader may be looking at it. Until the last store,
 * all of this may be done again. */
void xa_stack_finish_growing(struct xa_recorder *self) {
  struct xa_call *calls = self->deep_calls;
  if (!calls || self->calls == calls) return;
  for (size_t i = 0; i < XA_SHALLOW_CALLS; i++) xa_call_copy(&calls[i], &self->shallow_calls[i]);
  xa_shadow_set_top(self, &calls[XA_SHALLOW_CALLS - 1]);
  self->deepest = &calls[XA_DEEPEST_CALLS - 1];
  atomic_signal_fence(memory_order_seq_cst);
  self->calls = calls;
}

bool xa_stack_make_room(struct xa_recorder *self) {
  if (xa_stack_top(self) < self->deepest) return true;
  struct xa_tree *tree = XA_PEEK(self->tree);
  if (self->deep_calls || tree->is_out_of_memory) return false;
  self->deep_calls = xa_outside_map(XA_DEEPEST_CALLS * sizeof(struct xa_call));
  tree->is_out_of_memory = !self->deep_calls;
  atomic_signal_fence(memory_order_seq_cst);
  xa_stack_finish_growing(self);
  return self->deep_calls != NULL;
}
