#include "agent/calls/record/shadow.h"

#include "agent/calls/record/durations.h"
#include "agent/calls/record/stack.h"
#include "agent/calls/record/ticks.h"

/* A call that has no room for its stack is counted alone, and its time stays with its caller. */
static void open_call(struct xa_recorder *self, uint32_t function, uintptr_t sp, uint32_t flags,
                      uintptr_t witness) {
  if (!xa_stack_make_room(self)) {
    if (xa_function(function)->counts_at_exit) return;
    XA_ADD(xa_call_losses.deep_stacks, 1);
    xa_recorder_count(self, function);
    return;
  }
  struct xa_call *call = xa_stack_top(self) + 1;
  call->sp = sp;
  call->function = function;
  call->flags = flags | self->ordinary_flags;
  if (!xa_is_on_own_stack(self, sp)) call->flags |= XA_CALL_CAREFUL | XA_CALL_ON_OTHER_STACK;
  call->witness = call->flags & XA_CALL_WITHOUT_WITNESS ? witness : xa_arch_witness(sp);
  if (xa_stack_place(self, call)) {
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

void xa_shadow_close_top(struct xa_recorder *self, uint64_t now) {
  const struct xa_call *call = xa_stack_top(self);
  xa_shadow_charge(self, call->node, now);
  xa_shadow_set_top(self, xa_stack_top(self) - 1);
  if (call->flags & XA_CALL_INHERITED) return;
  /* The counters of two cores may differ by a few ticks. */
  xa_durations_add(self, call, now > call->start ? now - call->start : 0);
}

static bool is_at(const struct xa_call *call, uintptr_t sp) {
  return call->sp == sp && call->function != 0;
}

/* Where a call pushes nothing, a function that never returns needs no frame. Its callees then have
 * its own stack pointer, and only their return addresses tell that they have not taken its place.
 */
static bool is_own_place(const struct xa_call *call, uintptr_t sp) {
  if (!is_at(call, sp)) return false;
  if (XA_ARCH_WITNESS_IS_SURE) return true;
  const struct xa_host_function *function = xa_function(call->function);
  uint32_t offset = (uint32_t)(xa_arch_witness(sp) - XA_PEEK(function->start));
  return offset - 1 >= function->endless_size || xa_arch_witness(sp) == call->witness;
}

void xa_shadow_enter(struct xa_recorder *self, uint32_t function, uintptr_t sp) {
  xa_stack_drop_calls_over(self, sp);
  while (is_own_place(xa_stack_top(self), sp)) {
    struct xa_host_function *record = xa_function(function);
    if (xa_stack_top(self)->function == function && record->counts_at_exit) {
      if (!XA_PEEK(record->has_looped)) XA_POKE(record->has_looped, true);
      return;
    }
    xa_stack_drop_top(self);
    xa_stack_drop_calls_over(self, sp);
  }
  xa_stack_check_new_caller(self, function, sp);
  open_call(self, function, sp, 0, 0);
}

bool xa_shadow_exit(struct xa_recorder *self, uint32_t function, uintptr_t sp) {
  xa_stack_drop_calls_over(self, sp);
  if (is_own_place(xa_stack_top(self), sp)) {
    if (xa_stack_top(self)->function == function) {
      xa_shadow_close_top(self, xa_ticks());
      return true;
    }
    xa_stack_drop_top(self);
  }
  if (!xa_is_on_own_stack(self, sp)) xa_stack_note_departure(sp);
  return false;
}

/* Functions that were inlined into one another share their place and their call site, but each has
 * its own hook site. To meet one again is to have been left by longjmp, and called anew. */
static bool was_inlined_into_top(const struct xa_recorder *self, uintptr_t sp, uintptr_t call_site,
                                 uint16_t hook_site) {
  for (const struct xa_call *call = xa_stack_top(self); is_at(call, sp); call--) {
    if (hook_site == 0 || call->witness != call_site ||
        call->flags >> XA_CALL_HOOK_SITE_SHIFT == hook_site) {
      return false;
    }
  }
  return true;
}

/* A callee keeps its return address below its caller's frame. If that is not so here, the top call
 * was left by longjmp, and a function with a larger frame has taken its place. Only the low bits
 * are compared, as AArch64 may sign the rest. */
static bool has_replaced_top(const struct xa_recorder *self, uintptr_t sp, uintptr_t call_site) {
  enum { LONGEST_SEARCH = 4096 };
  const struct xa_call *top = xa_stack_top(self);
  if ((top->flags & (XA_CALL_BY_GCC_HOOK | XA_CALL_ON_OTHER_STACK)) != XA_CALL_BY_GCC_HOOK ||
      top->witness == call_site || top->sp - sp > LONGEST_SEARCH) {
    return false;
  }
  /* An inlined call may have begun while arguments were pushed. */
  if (top->flags >> XA_CALL_HOOK_SITE_SHIFT != 0 && top[-1].witness == top->witness &&
      top[-1].sp != top->sp) {
    return false;
  }
  const uintptr_t word = sizeof(uintptr_t);
  for (uintptr_t at = sp / word * word; at + word <= top->sp; at += word) {
    if ((uint32_t)*(const uintptr_t *)at == (uint32_t)call_site) return false;
  }
  return true;
}

void xa_shadow_enter_by_hook(struct xa_recorder *self, uint32_t function, uintptr_t sp,
                             uintptr_t call_site, uint16_t hook_site) {
  xa_stack_drop_calls_over(self, sp);
  while (has_replaced_top(self, sp, call_site)) xa_stack_drop_top(self);
  while (!was_inlined_into_top(self, sp, call_site, hook_site)) xa_stack_drop_top(self);
  uint32_t flags = XA_CALL_CAREFUL | XA_CALL_BY_GCC_HOOK;
  open_call(self, function, sp, flags | (uint32_t)hook_site << XA_CALL_HOOK_SITE_SHIFT, call_site);
}

/* On fibers, another's call of the same function may be the open one. */
static bool is_ended_by(const struct xa_call *call, uint32_t function, uintptr_t sp,
                        uintptr_t call_site) {
  enum { LARGEST_FIBER_FRAME = 4096 };
  return call->function == function && call->witness == call_site &&
         (!(call->flags & XA_CALL_ON_OTHER_STACK) ||
          XA_MAX(call->sp, sp) - XA_MIN(call->sp, sp) <= LARGEST_FIBER_FRAME);
}

void xa_shadow_exit_by_hook(struct xa_recorder *self, uint32_t function, uintptr_t sp,
                            uintptr_t call_site) {
  struct xa_call *call = xa_stack_top(self), *ended = NULL;
  if (call == self->deepest && sp < call->sp) return; /* It was too deep to be opened. */
  /* Calls that longjmp has left lie lower, and may be of this same function. */
  for (; call->function != 0 && call->sp <= sp; call--) {
    if (is_ended_by(call, function, sp, call_site) && (!ended || call->sp > ended->sp)) {
      ended = call;
    }
  }
  /* After alloca, a function leaves from lower than it entered. */
  if (!ended && is_ended_by(call, function, sp, call_site)) ended = call;
  if (!ended) return;
  while (xa_stack_top(self) > ended) xa_stack_drop_top(self);
  xa_shadow_close_top(self, xa_ticks());
}
