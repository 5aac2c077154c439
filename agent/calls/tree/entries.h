/* What a call tree holds. Its root leads, perhaps through a node for the thread's labels, to the
 * nodes of functions. Latencies and slow calls hang from the root, or from the labels' node.
 *
 * A thread only adds to its counters. Whoever harvests them remembers how much it has taken. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/sleds/functions.h"
#include "agent/threads/threads.h"

/* A kind, and below it a value whose low bits are a function's id, unless noted. */
typedef uint32_t xa_key;

#define XA_KEY_VALUE_BITS 28

enum xa_entry_kind {
  XA_ENTRY_FUNCTION, /* A node. Its key is the bare id. */
  XA_ENTRY_LABELS,   /* A node. The value is an xa_label_set. */
  XA_ENTRY_ROOT,
  XA_ENTRY_UNPLACED,
  XA_ENTRY_LATENCIES, /* Above the id is the row's number. */
  XA_ENTRY_SLOW_CALLS,

  /* Only in the ledger, which merges the threads' trees. All are nodes. */
  XA_ENTRY_THREAD_NAME, /* The value is a hash. */
  XA_ENTRY_COUNTED,
  XA_ENTRY_COUNTED_INLINE,
};

#define XA_KEY(kind, value) ((xa_key)(kind) << XA_KEY_VALUE_BITS | (xa_key)(value))
#define XA_KEY_KIND(key) ((enum xa_entry_kind)((key) >> XA_KEY_VALUE_BITS))
#define XA_KEY_VALUE(key) ((key) & ((1U << XA_KEY_VALUE_BITS) - 1))
#define XA_KEY_FUNCTION(key) ((key) & (XA_MAX_FUNCTIONS - 1))

struct xa_entry {
  struct xa_entry *next; /* In its bucket. */
  struct xa_node *parent;
  xa_key key;
  uint32_t note; /* The reader's. */
};

struct xa_node {
  struct xa_entry entry;
  _Atomic uint64_t calls, ticks; /* Self time. */
  uintptr_t recent_row;          /* Where its last latency went. The writer's, to prefetch. */

  /* The reader's. */
  uint64_t taken_calls, taken_ticks;
  struct xa_node *twin; /* In the ledger, during the harvest whose stamp is in `note`. */
};

struct xa_named_node {
  struct xa_node node;
  char name[XA_THREAD_NAME_SIZE];
};

/* A histogram has 16 buckets to each doubling, so a bucket's middle is within 3.2% of all that it
 * holds. One row of them is made when it is first needed. */
#define XA_LATENCY_ROW_BITS 4
#define XA_LATENCY_ROW (1U << XA_LATENCY_ROW_BITS)

struct xa_latencies {
  struct xa_entry entry;
  union {
    struct {
      _Atomic uint32_t counts[XA_LATENCY_ROW];
      uint32_t taken[XA_LATENCY_ROW];
    };
    uint64_t totals[XA_LATENCY_ROW]; /* In the ledger. */
  };
};

static inline uint32_t xa_latency_bucket(uint64_t ticks) {
  uint32_t shift = 63 - XA_LATENCY_ROW_BITS - (uint32_t)__builtin_clzll(ticks | XA_LATENCY_ROW);
  return shift * XA_LATENCY_ROW + (uint32_t)(ticks >> shift);
}

static inline xa_key xa_latency_key(uint32_t function, uint32_t bucket) {
  return XA_KEY(XA_ENTRY_LATENCIES, bucket / XA_LATENCY_ROW << XA_FUNCTION_BITS | function);
}

/* The middle of a bucket, in ticks. */
static inline uint64_t xa_latency_of(xa_key key, uint32_t column) {
  uint32_t row = XA_KEY_VALUE(key) >> XA_FUNCTION_BITS;
  if (row == 0) return column;
  uint64_t width = UINT64_C(1) << (row - 1);
  return (XA_LATENCY_ROW + column) * width + width / 2;
}

#define XA_SLOW_CALLS_KEPT 5

/* The writer zeroes `ticks`, fills in the rest, and then sets it. The reader copies the rest, and
 * has the call if it can then swap the same `ticks` for 0. A call is only ever replaced by a slower
 * one, so an unchanged `ticks` means an unchanged call. */
struct xa_slow_call {
  _Atomic uint64_t ticks; /* 0 while the place is free. */
  _Atomic uint64_t end, span_id, root_span_id;
  _Atomic(struct xa_node *) caller;
  pid_t thread_id; /* In the ledger. */
};

struct xa_slow_calls {
  struct xa_entry entry;
  struct xa_slow_call calls[XA_SLOW_CALLS_KEPT];
};

/* Frees the place that a call of this length deserves, and returns it; NULL if all are slower. */
static inline struct xa_slow_call *xa_slow_calls_make_room(struct xa_slow_calls *slow,
                                                           uint64_t ticks) {
  struct xa_slow_call *least = &slow->calls[0];
  for (struct xa_slow_call *call = least; call < slow->calls + XA_SLOW_CALLS_KEPT; call++) {
    if (XA_PEEK(call->ticks) < XA_PEEK(least->ticks)) least = call;
  }
  if (XA_PEEK(least->ticks) >= ticks) return NULL;
  /* Acquire: a reader's swap that came first has finished its copy. */
  atomic_exchange_explicit(&least->ticks, 0, memory_order_acquire);
  return least;
}
