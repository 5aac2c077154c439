#include "agent/calls/record/recorder.h"

#include "agent/calls/record/outside.h"
#include "agent/calls/record/roster.h"

XA_THREAD_LOCAL struct xa_recorder *xa_this_recorder;
struct xa_call_losses xa_call_losses;

/* A thread that cannot have a recorder asks once an epoch, not at each event. */
static XA_THREAD_LOCAL uint32_t asked_at;

static void enrol(void *unused) {
  (void)unused;
  if (xa_threads_adopt()) xa_roster_enrol();
}

struct xa_recorder *xa_recorder_obtain(void) {
  uint32_t epoch = XA_PEEK(xa_epoch);
  if (!xa_this_recorder && asked_at != epoch) {
    asked_at = epoch;
    xa_outside(enrol, NULL);
  }
  return xa_this_recorder;
}

bool xa_recorder_claim(struct xa_recorder *self, uintptr_t sp) {
  uintptr_t busy_at = XA_PEEK(self->busy_at);
  if (busy_at) {
    /* A handler runs below what it interrupted, or on a stack of its own. Anywhere else, the event
     * that was interrupted is over: its handler left by longjmp. */
    bool is_over =
        xa_is_on_own_stack(self, sp) && (sp >= busy_at || !xa_is_on_own_stack(self, busy_at));
    if (!is_over) return false;
    self->needs_replanting = true;
    self->gate = 0;
  }
  xa_recorder_mark_busy(self, sp);
  return true;
}

static xa_counter *counter_of(struct xa_recorder *self, uint32_t function) {
  uint32_t counter = XA_PEEK(xa_function(function)->counter);
  if (!self || counter == XA_NO_COUNTER) return NULL;
  _Atomic(xa_counter *) *place = &self->counter_pages[counter / XA_COUNTERS_PER_PAGE];
  xa_counter *page = XA_PEEK(*place);
  struct xa_tree *tree = XA_PEEK(self->tree);
  if (!page && !tree->is_out_of_memory) {
    page = xa_outside_map(sizeof(struct xa_counter_page));
    tree->is_out_of_memory = !page;
    atomic_store_explicit(place, page, memory_order_release);
  }
  return page ? &page[counter % XA_COUNTERS_PER_PAGE] : NULL;
}

void xa_recorder_count(struct xa_recorder *self, uint32_t function) {
  /* Atomic even in the thread's own page, which a signal handler's stub may add to. */
  xa_counter *counter = counter_of(self, function);
  XA_ADD(*(counter ? counter : &xa_function(function)->stray_calls), 1);
  if (!counter) xa_function_touch(function, XA_NEWS_STRAY_CALLS);
}
