/* The shadow stack: a thread's open calls, kept true although entries and exits do not pair up.
 *
 * Exceptions, longjmp, fibers and sleds switched in mid-call all leave calls behind. Each event
 * first drops those that its stack pointer shows to be over. A dropped call yields no latency, and
 * the time since the last event goes to the call that survives.
 *
 * Context: the recorder's own thread, with the recorder claimed; safe in hooks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/arch/arch.h"
#include "agent/calls/record/recorder.h"

/* Calls of at least this many ticks compete for a place among the slow calls. */
extern XA_HIDDEN _Atomic uint64_t xa_slow_call_ticks; /* At most XA_DEFERRED_TICKS_LIMIT. */

void xa_shadow_begin(struct xa_recorder *self);
void xa_shadow_end(struct xa_recorder *self);
void xa_shadow_inherit(struct xa_recorder *self, const struct xa_recorder *parents);

/* Catches up with the epoch, the thread's labels, and the reader's wish for a new tree. */
void xa_shadow_sync(struct xa_recorder *self, uintptr_t sp);

/* A sled's events. xa_shadow_exit() is false if the call was not open. */
void xa_shadow_enter(struct xa_recorder *self, uint32_t function, uintptr_t sp);
bool xa_shadow_exit(struct xa_recorder *self, uint32_t function, uintptr_t sp);

/* Ends the innermost call. */
void xa_shadow_close_top(struct xa_recorder *self, uint64_t now);

/* The events of GCC's hooks, whose `sp` is only near the function's own, and is shared by all the
 * functions that were inlined into one. `hook_site` tells those apart: it is the low bits of the
 * hook's return address, or 0 if the function is known not to be inlined there. */
void xa_shadow_enter_by_hook(struct xa_recorder *self, uint32_t function, uintptr_t sp,
                             uintptr_t call_site, uint16_t hook_site);
void xa_shadow_exit_by_hook(struct xa_recorder *self, uint32_t function, uintptr_t sp,
                            uintptr_t call_site);

/* Whether the call's exit may have gone unseen since `epoch`. */
static inline bool xa_call_is_orphan(const struct xa_call *call, uint32_t epoch) {
  return (int32_t)(XA_PEEK(xa_function(call->function)->untimed_at) - epoch) > 0;
}

/* Always inlined, so that the reader's racy look at another thread's stack stays hidden from TSan.
 */
XA_ALWAYS_INLINE bool xa_call_is_witnessed(const struct xa_call *call) {
  return (call->flags & XA_CALL_WITHOUT_WITNESS) || xa_arch_finds_witness(call->sp, call->witness);
}

/* Gives `node` the time since the last event. */
static inline void xa_shadow_charge(struct xa_recorder *self, struct xa_node *node, uint64_t now) {
  uint64_t ticks = XA_PEEK(node->ticks) + (now - XA_PEEK(self->last_event));
  XA_POKE(self->last_event, now);
  /* Release: a reader that saw the time in both places would count it twice. */
  atomic_store_explicit(&node->ticks, ticks, memory_order_release);
}

static inline void xa_shadow_set_top(struct xa_recorder *self, struct xa_call *top) {
  /* Release: the reader, and a signal handler, must find the call filled in. */
  atomic_store_explicit(&self->top, top, memory_order_release);
}
