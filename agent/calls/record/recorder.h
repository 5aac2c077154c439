/* All that one host thread records: its open calls, its call tree and its counters. The thread is
 * the only writer, and never waits for the reader (report/harvest.h). */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "agent/calls/tree/tree.h"
#include "agent/threads/threads.h"

#define XA_SHALLOW_CALLS 48
#define XA_DEEPEST_CALLS 1024

enum xa_call_flag {
  /* Its events, and those of its callees, take the slow path. */
  XA_CALL_CAREFUL = 1,
  XA_CALL_ON_OTHER_STACK = 2, /* A fiber's, or a signal stack. */
  XA_CALL_UNPLACED = 4,       /* It found no room in the tree: `node` is its caller's. */
  XA_CALL_INHERITED = 8,      /* It began in the parent process. */
  XA_CALL_BY_GCC_HOOK = 16,   /* `witness` is its call site. */
  XA_CALL_ON_GUESSED_STACK = 32,
  XA_CALL_VOUCHED_FOR = 64, /* Its witness is missing, but the unwinder does not call it over. */

  XA_CALL_WITHOUT_WITNESS =
      XA_CALL_ON_OTHER_STACK | XA_CALL_BY_GCC_HOOK | XA_CALL_ON_GUESSED_STACK | XA_CALL_VOUCHED_FOR,
};

/* Such a call keeps its hook site above its flags. */
#define XA_CALL_HOOK_SITE_SHIFT 16

/* A timed call that has not ended. */
struct xa_call {
  uintptr_t sp;
  uintptr_t witness;
  uint64_t start;
  struct xa_node *node;
  uint32_t function; /* 0 in the sentinel, which lies below all calls and holds the root. */
  uint32_t flags;
};

struct xa_counter_page {
  xa_counter counts[XA_COUNTERS_PER_PAGE];
  uintptr_t taken[XA_COUNTERS_PER_PAGE]; /* The reader's. */
};

struct xa_recorder {
  /* What each timed call touches. */
  _Atomic uintptr_t busy_at; /* The stack pointer of the event that is being recorded, or 0. */
  uint32_t gate;             /* xa_epoch, unless the next event must take the slow path. */
  int32_t events_to_sample;
  _Atomic(struct xa_call *) top;
  struct xa_call *deepest; /* The last place in the array that `top` is in. */
  _Atomic uint64_t last_event;
  _Atomic(struct xa_tree *) tree;
  _Atomic(struct xa_node *) root;    /* With the thread's labels. */
  _Atomic uint64_t deferred_latency; /* See durations.h. */
  struct xa_node *deferred_node;     /* Whose latency that is. */
  uintptr_t stack_low;

  uintptr_t stack_high;
  uintptr_t signal_stack, signal_stack_size;
  uint32_t ordinary_flags; /* Those of every call on this thread. */
  _Atomic uint32_t epoch;  /* In which the open calls were last checked. */
  uint32_t random;
  bool needs_replanting;
  struct xa_call *calls; /* `shallow_calls`, until they are outgrown. */
  struct xa_call *deep_calls;

  /* The reader asks for a new tree; the thread moves to the other one and retires the old; the
   * reader harvests and clears that. */
  _Atomic bool wants_new_tree;
  _Atomic(struct xa_tree *) retired_tree;

  /* The thread's own memory, its stack and `inline_counters`, may be read while this is held and
   * `has_ended` is false. The thread takes it once, as it ends. */
  pthread_mutex_t lifeline;
  _Atomic bool has_ended;
  xa_counter *inline_counters;
  struct xa_thread *thread;

  /* The reader's. */
  struct xa_recorder *next;
  bool is_void;             /* It was the parent process's. */
  struct xa_node *advanced; /* It was given the time of a running call before the thread gave it. */
  uint64_t borrowed_latency; /* It was reported while it was still deferred. */
  uintptr_t inline_taken[XA_INLINE_SLOTS];

  _Atomic(xa_counter *) counter_pages[XA_COUNTER_PAGES];
  struct xa_tree trees[2];
  struct xa_call shallow_calls[XA_SHALLOW_CALLS];
};

/* NULL on the agent's threads, before a thread is first seen, after its end, and without memory. */
extern XA_HIDDEN XA_THREAD_LOCAL struct xa_recorder *xa_this_recorder;

/* What could not be recorded in full, since the last report. */
struct xa_call_losses {
  _Atomic uint64_t deep_stacks, stacks, latencies, slow_calls, calls, threads;
  _Atomic uint64_t abandoned; /* Calls whose end was never seen. */
};
extern XA_HIDDEN struct xa_call_losses xa_call_losses;

/* Gives the calling thread a recorder, if it may have one, and returns it. Context: any. */
struct xa_recorder *xa_recorder_obtain(void);

/* Marks the recorder busy; false if the event is in a signal handler that interrupted another. */
bool xa_recorder_claim(struct xa_recorder *self, uintptr_t sp);

static inline void xa_recorder_mark_busy(struct xa_recorder *self, uintptr_t sp) {
  XA_POKE(self->busy_at, sp);
  atomic_signal_fence(memory_order_seq_cst);
}

static inline void xa_recorder_release(struct xa_recorder *self) {
  /* Release: a reader that finds it idle must find the event whole. */
  atomic_store_explicit(&self->busy_at, 0, memory_order_release);
}

/* Adds one call of a function that is not being timed. `self` is claimed, or NULL. */
void xa_recorder_count(struct xa_recorder *self, uint32_t function);

/* A thread that was met late may be past its destructors, and so never sign off. Nothing of its
 * own memory may be read. */
static inline bool xa_recorder_may_vanish(const struct xa_recorder *self) {
  return self->ordinary_flags & XA_CALL_ON_GUESSED_STACK;
}

static inline bool xa_is_on_signal_stack(const struct xa_recorder *self, uintptr_t sp) {
  return sp - self->signal_stack < self->signal_stack_size;
}

static inline bool xa_is_on_own_stack(const struct xa_recorder *self, uintptr_t sp) {
  return sp - self->stack_low < self->stack_high - self->stack_low &&
         !xa_is_on_signal_stack(self, sp);
}
