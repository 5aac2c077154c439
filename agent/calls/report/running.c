#include "agent/calls/report/running.h"

#include "agent/calls/record/shadow.h"
#include "agent/calls/record/ticks.h"

enum { ATTEMPTS = 3 };

/* The innermost call that the thread itself would keep. The calls may be changing under us, so each
 * is copied and checked before use, and the caller throws the result away if they did. */
__attribute__((no_sanitize("thread"))) static struct xa_node *innermost(
    const struct xa_recorder *recorder) {
  const volatile struct xa_call *shared =
      atomic_load_explicit(&recorder->top, memory_order_acquire);
  struct xa_node *node = NULL;
  /* A call with a callee has had to save its return address. */
  bool has_witness = XA_ARCH_WITNESS_IS_SURE;
  for (; shared->function != 0; shared--, has_witness = true) {
    struct xa_call call = {.sp = shared->sp,
                           .witness = shared->witness,
                           .node = shared->node,
                           .function = shared->function,
                           .flags = shared->flags};
    bool can_witness = call.sp - recorder->stack_low < recorder->stack_high - recorder->stack_low;
    if (has_witness && can_witness && !xa_call_is_witnessed(&call)) {
      node = NULL;
    } else if (!node && !xa_call_is_orphan(&call, XA_PEEK(recorder->epoch))) {
      node = call.node;
    }
  }
  return node;
}

static bool is_idle(const struct xa_recorder *recorder) {
  /* Acquire: pairs with xa_recorder_release(). */
  return atomic_load_explicit(&recorder->busy_at, memory_order_acquire) == 0;
}

/* `last_event` serves as the sequence number. */
static bool try_read(struct xa_recorder *recorder, struct xa_running *running) {
  uint64_t now = xa_ticks();
  uint64_t last_event = atomic_load_explicit(&recorder->last_event, memory_order_acquire);
  if (!is_idle(recorder)) return false;
  struct xa_node *node = innermost(recorder);
  uint64_t ticks = node ? atomic_load_explicit(&node->ticks, memory_order_acquire) : 0;
  atomic_thread_fence(memory_order_acquire);
  if (!is_idle(recorder) || XA_PEEK(recorder->last_event) != last_event) return false;
  if (node) *running = (struct xa_running){node, ticks + (now > last_event ? now - last_event : 0)};
  return true;
}

bool xa_running_call(struct xa_recorder *recorder, struct xa_running *running) {
  pthread_mutex_lock(&recorder->lifeline);
  bool is_read = XA_PEEK(recorder->has_ended);
  for (int i = 0; i < ATTEMPTS && !is_read; i++) is_read = try_read(recorder, running);
  pthread_mutex_unlock(&recorder->lifeline);
  return is_read;
}

void xa_running_settle(struct xa_recorder *recorder, const struct xa_running *running) {
  struct xa_node *node = recorder->advanced;
  for (; node && node->entry.parent; node = node->entry.parent) {
    uint64_t ticks = node == running->node ? running->ticks : XA_PEEK(node->ticks);
    int64_t debt = (int64_t)(node->taken_ticks - ticks);
    if (debt <= 0) break;
    node->taken_ticks -= (uint64_t)debt;
    node->entry.parent->taken_ticks += (uint64_t)debt;
  }
  recorder->advanced = running->node;
}
