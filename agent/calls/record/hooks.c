/* Where sleds arrive. Each hook first tries the common case, in a few dozen instructions with no
 * call: a timed function, inside its caller, that the tree has seen before. Anything else starts
 * over on the slow path, so a try changes nothing until it is sure to succeed. */
#include "agent/arch/hooks.h"

#include "agent/calls/record/door.h"
#include "agent/calls/record/durations.h"
#include "agent/calls/record/meter.h"
#include "agent/calls/record/shadow.h"
#include "agent/xray_api/handlers.h"

XA_ALWAYS_INLINE bool is_plain(const struct xa_recorder *self, uint32_t function) {
  return self->gate == XA_PEEK(xa_epoch) && !XA_PEEK(xa_function_detours[function]);
}

/* A row is needed only at the exit after its call's own, and is cold unless the call is frequent.
 * Using the guess for more than this costs more in wrong branches than it saves. */
XA_ALWAYS_INLINE void prefetch_row(uintptr_t row) {
  uintptr_t first = row + offsetof(struct xa_latencies, entry.parent);
  uintptr_t last = row + offsetof(struct xa_latencies, taken) - 1;
  xa_arch_prefetch(first);
  xa_arch_prefetch(first + (last - first) / 2);
  xa_arch_prefetch(last);
}

XA_ALWAYS_INLINE bool try_enter(struct xa_recorder *self, uint32_t function, uintptr_t sp) {
  struct xa_call *caller = XA_PEEK(self->top);
  if (XA_UNLIKELY(caller->flags & XA_CALL_CAREFUL)) return false;
  /* Early, as the work that follows a reading of the clock is done while it completes. */
  uint64_t now = xa_arch_ticks();
  if (XA_UNLIKELY(!is_plain(self, function) || self->events_to_sample <= 1 ||
                  caller == self->deepest || sp >= caller->sp || sp < self->stack_low ||
                  !xa_arch_finds_witness(caller->sp, caller->witness))) {
    return false;
  }
  struct xa_node *caller_node = caller->node;
  struct xa_node *node = xa_tree_find(XA_PEEK(self->tree), caller_node, function);
  if (XA_UNLIKELY(!node)) return false;

  self->events_to_sample--;
  XA_BUMP(node->calls, 1);
  prefetch_row(node->recent_row);
  struct xa_call *call = caller + 1;
  call->sp = sp;
  call->witness = xa_arch_witness(sp);
  call->node = node;
  call->function = function;
  call->flags = 0;
  call->start = now;
  xa_shadow_charge(self, caller_node, now);
  xa_shadow_set_top(self, call);
  return true;
}

XA_ALWAYS_INLINE bool is_innermost(const struct xa_recorder *self, uint32_t function,
                                   uintptr_t sp) {
  const struct xa_call *call = XA_PEEK(self->top);
  return is_plain(self, function) && call->sp == sp && call->function == function &&
         call->flags == 0;
}

XA_ALWAYS_INLINE void defer(struct xa_recorder *self, struct xa_node *node, uint64_t latency) {
  self->deferred_node = node;
  /* Or a signal handler that left by longjmp could leave it with a node of a freed tree. */
  atomic_signal_fence(memory_order_seq_cst);
  XA_POKE(self->deferred_latency, latency);
}

XA_ALWAYS_INLINE bool try_defer(struct xa_recorder *self, struct xa_node *node, uint64_t latency) {
  uint64_t earlier = XA_PEEK(self->deferred_latency);
  if (XA_UNLIKELY(!earlier)) {
    defer(self, node, latency);
    return true;
  }
  struct xa_latencies *row =
      xa_tree_find(XA_PEEK(self->tree), XA_PEEK(self->root), xa_deferred_row(earlier));
  if (XA_UNLIKELY(!row)) return false;
  _Atomic uint32_t *counter = &row->counts[xa_deferred_column(earlier)];
  uint32_t count = XA_PEEK(*counter) + 1;
  if (XA_UNLIKELY(count > INT32_MAX)) return false;
  self->deferred_node->recent_row = (uintptr_t)row;
  defer(self, node, latency);
  /* Release: a reader that finds the count must not also find the latency deferred. */
  atomic_store_explicit(counter, count, memory_order_release);
  return true;
}

XA_ALWAYS_INLINE bool try_close(struct xa_recorder *self, uint32_t function, uint64_t now) {
  struct xa_call *call = XA_PEEK(self->top);
  uint64_t ticks = now - call->start;
  if (XA_UNLIKELY(ticks >= XA_PEEK(xa_slow_call_ticks) ||
                  !try_defer(self, call->node, xa_deferred_latency(function, ticks)))) {
    return false;
  }
  xa_shadow_charge(self, call->node, now);
  xa_shadow_set_top(self, call - 1);
  return true;
}

static XA_NOINLINE void close_slowly(struct xa_recorder *self, uint64_t now) {
  xa_durations_catch_up(self);
  xa_shadow_close_top(self, now);
  xa_recorder_release(self);
}

static XA_NOINLINE void enter_slowly(xa_event event, uintptr_t sp, uintptr_t first_argument) {
  if (xa_door_is_agents_own_call()) return;
  uint32_t id = XA_EVENT_FUNCTION(event);
  const struct xa_host_function *function = xa_function(id);
  if (XA_PEEK(function->is_user_patched)) xa_xray_deliver(event, first_argument);
  if (xa_function_state(function) == XA_OFF) return;

  struct xa_recorder *self = xa_door_open(sp);
  /* Read again after the epoch: a later change of state then comes with a later epoch. */
  if (self && xa_function_state(function) == XA_TIMED) {
    xa_meter_note(self, id);
    xa_shadow_enter(self, id, sp);
  } else if (!function->counts_at_exit) {
    xa_recorder_count(self, id);
  }
  xa_door_close(self);
}

static XA_NOINLINE void exit_slowly(xa_event event, uintptr_t sp) {
  if (xa_door_is_agents_own_call()) return;
  uint32_t id = XA_EVENT_FUNCTION(event);
  const struct xa_host_function *function = xa_function(id);
  enum xa_state state = xa_function_state(function);
  if (state == XA_TIMED || (state == XA_COUNTED && function->counts_at_exit)) {
    struct xa_recorder *self = xa_door_open(sp);
    bool was_open = self && xa_shadow_exit(self, id, sp);
    if (!was_open && function->counts_at_exit) xa_recorder_count(self, id);
    xa_door_close(self);
  }
  if (XA_PEEK(function->is_user_patched)) xa_xray_deliver(event, 0);
}

void xa_hook_enter(xa_event event, uintptr_t sp, uintptr_t first_argument) {
  struct xa_recorder *self = xa_this_recorder;
  if (XA_LIKELY(self && !XA_PEEK(self->busy_at))) {
    xa_recorder_mark_busy(self, sp);
    bool is_done = try_enter(self, XA_EVENT_FUNCTION(event), sp);
    xa_recorder_release(self);
    if (XA_LIKELY(is_done)) return;
  }
  enter_slowly(event, sp, first_argument);
}

void xa_hook_exit(xa_event event, uintptr_t sp) {
  struct xa_recorder *self = xa_this_recorder;
  if (XA_LIKELY(self && !XA_PEEK(self->busy_at))) {
    xa_recorder_mark_busy(self, sp);
    if (XA_LIKELY(is_innermost(self, XA_EVENT_FUNCTION(event), sp))) {
      uint64_t now = xa_arch_ticks();
      if (XA_LIKELY(try_close(self, XA_EVENT_FUNCTION(event), now))) {
        xa_recorder_release(self);
      } else {
        close_slowly(self, now);
      }
      return;
    }
    xa_recorder_release(self);
  }
  exit_slowly(event, sp);
}
