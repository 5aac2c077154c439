#include "agent/calls/record/roster.h"

#include "agent/calls/record/bounds.h"
#include "agent/calls/record/forest.h"
#include "agent/calls/record/shadow.h"
#include "agent/calls/record/ticks.h"
#include "agent/services.h"
#include "base/hash.h"
#include "base/memory.h"

/* Threads that may end before the governor is asked to harvest them. */
enum { ENDED_TO_WAKE = 32 };

static _Atomic(struct xa_recorder *) first;
static _Atomic unsigned ended_count;
static _Atomic bool has_met_stranger;

static XA_THREAD_LOCAL bool is_enrolling;

static struct xa_recorder *new_recorder(void) {
  struct xa_recorder *self = xa_map(sizeof *self);
  if (!self) return NULL;
  self->lifeline = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  self->inline_counters = xa_inline_counters;
  self->thread = xa_thread_hold();
  self->random = (uint32_t)xa_hash_mix((uintptr_t)self, xa_ticks()) | 1;
  self->ordinary_flags = xa_ticks_are_native ? 0 : XA_CALL_CAREFUL;
  for (size_t i = 0; i < XA_LENGTH(self->trees); i++) xa_forest_plant(&self->trees[i]);
  XA_POKE(self->tree, &self->trees[0]);
  return self;
}

static void install(struct xa_recorder *self) {
  self->next = XA_PEEK(first);
  /* Release: the reader must find the recorder ready. */
  while (!atomic_compare_exchange_weak_explicit(&first, &self->next, self, memory_order_release,
                                                memory_order_relaxed)) {
  }
  xa_counter_pages = self->counter_pages;
  atomic_signal_fence(memory_order_seq_cst);
  xa_this_recorder = self;
}

static struct xa_recorder *uninstall(void) {
  struct xa_recorder *self = xa_this_recorder;
  xa_this_recorder = NULL;
  xa_counter_pages = xa_no_counter_pages;
  atomic_signal_fence(memory_order_seq_cst);
  return self;
}

void xa_roster_enrol(void) {
  if (is_enrolling) return;
  is_enrolling = true;
  atomic_signal_fence(memory_order_seq_cst);
  struct xa_recorder *self = xa_this_recorder ? NULL : new_recorder();
  if (self) {
    if (!xa_bounds_find(self)) XA_POKE(has_met_stranger, true);
    xa_shadow_begin(self);
    install(self);
  } else if (!xa_this_recorder) {
    XA_ADD(xa_call_losses.threads, 1);
    xa_roster_pass_over();
  }
  atomic_signal_fence(memory_order_seq_cst);
  is_enrolling = false;
}

void xa_roster_pass_over(void) {
  XA_POKE(has_met_stranger, true);
}

void xa_roster_sign_off(void) {
  is_enrolling = true; /* For good. */
  struct xa_recorder *self = uninstall();
  if (!self) return;
  pthread_mutex_lock(&self->lifeline);
  xa_shadow_end(self);
  /* The reader takes the counters of an ended thread to be 0, and still finds the differences. */
  for (size_t i = 0; i < XA_INLINE_SLOTS; i++) {
    self->inline_taken[i] -= XA_PEEK(xa_inline_counters[i]);
  }
  XA_POKE(self->has_ended, true);
  pthread_mutex_unlock(&self->lifeline);
  if (XA_ADD(ended_count, 1) % ENDED_TO_WAKE == ENDED_TO_WAKE - 1) xa_runtime_wake_governor();
}

static void unlist(struct xa_recorder *recorder) {
  struct xa_recorder *before = recorder;
  if (atomic_compare_exchange_strong(&first, &before, recorder->next)) return;
  while (before->next != recorder) before = before->next;
  before->next = recorder->next;
}

void xa_roster_after_fork_in_child(void) {
  bool was_enrolling = is_enrolling;
  is_enrolling = true;
  struct xa_recorder *old = uninstall();
  for (struct xa_recorder *each = xa_roster_first(); each; each = each->next) each->is_void = true;
  for (size_t i = 0; i < XA_INLINE_SLOTS; i++) XA_POKE(xa_inline_counters[i], 0);

  struct xa_recorder *self = old ? new_recorder() : NULL;
  XA_POKE(has_met_stranger, !self || xa_recorder_may_vanish(old));
  if (self) {
    xa_bounds_copy(self, old);
    xa_shadow_begin(self);
    xa_shadow_inherit(self, old);
    install(self);
  }
  /* A fork in a signal handler may return into the event that it interrupted: leak that one. */
  if (old && XA_PEEK(old->busy_at)) unlist(old);
  is_enrolling = was_enrolling;
}

struct xa_recorder *xa_roster_first(void) {
  return atomic_load_explicit(&first, memory_order_acquire);
}

void xa_roster_remove(struct xa_recorder *recorder) {
  unlist(recorder);
  xa_thread_release(recorder->thread);
  for (size_t i = 0; i < XA_LENGTH(recorder->trees); i++) xa_tree_clear(&recorder->trees[i]);
  for (size_t i = 0; i < XA_COUNTER_PAGES; i++) {
    xa_unmap((void *)XA_PEEK(recorder->counter_pages[i]), sizeof(struct xa_counter_page));
  }
  xa_unmap(recorder->deep_calls, XA_DEEPEST_CALLS * sizeof(struct xa_call));
  xa_unmap(recorder, sizeof *recorder);
}

bool xa_roster_has_met_stranger(void) {
  return XA_PEEK(has_met_stranger);
}
