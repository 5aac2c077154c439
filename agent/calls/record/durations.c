#include "agent/calls/record/durations.h"

#include "agent/calls/record/shadow.h"
#include "agent/labels/labels.h"

_Atomic uint64_t xa_slow_call_ticks = XA_DEFERRED_TICKS_LIMIT;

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
  /* Release: a reader that finds the count must not also find the latency deferred. */
  atomic_store_explicit(count, XA_PEEK(*count) + 1, memory_order_release);
  if (XA_PEEK(*count) > INT32_MAX) { /* Move on before it wraps. */
    XA_POKE(self->wants_new_tree, true);
    self->gate = 0;
  }
}

void xa_durations_catch_up(struct xa_recorder *self) {
  uint64_t latency = XA_PEEK(self->deferred_latency);
  if (!latency) return;
  XA_POKE(self->deferred_latency, 0);
  add_latency(self, latency % XA_MAX_FUNCTIONS, latency >> XA_FUNCTION_BITS);
}

void xa_durations_add(struct xa_recorder *self, const struct xa_call *call, uint64_t ticks) {
  add_latency(self, call->function, ticks);
  keep_if_slow(self, call, ticks);
}
