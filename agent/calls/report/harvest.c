#include "agent/calls/report/harvest.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "agent/calls/record/forest.h"
#include "agent/calls/record/roster.h"
#include "agent/calls/report/ledger.h"
#include "agent/calls/report/take.h"

enum depth { LEFTOVERS, COUNTERS, EVERYTHING };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All under the lock. */
static struct xa_tree *ledger;
static bool is_paused;
static uint32_t last_stamp;
static uint32_t slot_owners[XA_INLINE_SLOTS];

/* While paused it has no ledger. */
static struct xa_posting posting_for(const struct xa_recorder *recorder) {
  if (is_paused) return (struct xa_posting){0};
  char name[XA_THREAD_NAME_SIZE] = "";
  if (recorder && recorder->thread) xa_thread_name(recorder->thread, name);
  last_stamp = last_stamp == UINT32_MAX ? 1 : last_stamp + 1;
  return (struct xa_posting){.ledger = ledger,
                             .thread = xa_ledger_thread(ledger, name),
                             .thread_id = recorder ? xa_thread_id(recorder->thread) : 0,
                             .stamp = last_stamp};
}

static bool has_vanished(const struct xa_recorder *recorder) {
  return xa_recorder_may_vanish(recorder) && recorder->thread &&
         tgkill(getpid(), xa_thread_id(recorder->thread), 0) != 0 && errno == ESRCH;
}

static bool has_ended(struct xa_recorder *recorder) {
  if (has_vanished(recorder)) XA_POKE(recorder->has_ended, true);
  if (!XA_PEEK(recorder->has_ended)) return false;
  /* Waits until the thread has let go of the recorder. */
  pthread_mutex_lock(&recorder->lifeline);
  pthread_mutex_unlock(&recorder->lifeline);
  return true;
}

static void take_recorder(struct xa_recorder *recorder, enum depth depth) {
  bool is_last = has_ended(recorder);
  if (is_last) depth = EVERYTHING;
  /* Acquire: pairs with the release in xa_shadow_sync(). */
  struct xa_tree *retired = atomic_load_explicit(&recorder->retired_tree, memory_order_acquire);
  if (depth == LEFTOVERS && !retired) return;

  struct xa_posting posting = posting_for(recorder);
  if (retired) xa_take_retired_tree(&posting, recorder, retired);
  if (depth >= COUNTERS) xa_take_counters(&posting, recorder, slot_owners);
  if (depth == EVERYTHING) xa_take_trees(&posting, recorder);
  if (is_last) xa_roster_remove(recorder);
}

/* Without a ledger everything stays where it is, for a later harvest. */
static bool take_all(enum depth depth) {
  if (!ledger) ledger = xa_ledger_new();
  if (!ledger) return false;
  ledger->is_out_of_memory = false;
  for (struct xa_recorder *recorder = xa_roster_first(), *next; recorder; recorder = next) {
    next = recorder->next;
    if (recorder->is_void) {
      xa_roster_remove(recorder);
    } else {
      take_recorder(recorder, depth);
    }
  }
  if (depth >= COUNTERS) {
    struct xa_posting nameless = posting_for(NULL);
    xa_take_strays(&nameless);
  }
  return true;
}

static void take_all_locked(enum depth depth) {
  pthread_mutex_lock(&lock);
  take_all(depth);
  pthread_mutex_unlock(&lock);
}

void xa_harvest_counters(void) {
  take_all_locked(COUNTERS);
}

void xa_harvest_leftovers(void) {
  take_all_locked(LEFTOVERS);
}

static void ask_for_new_trees(void) {
  for (struct xa_recorder *recorder = xa_roster_first(); recorder; recorder = recorder->next) {
    if (xa_forest_is_overgrown(XA_PEEK(recorder->tree))) XA_POKE(recorder->wants_new_tree, true);
  }
  /* Also makes threads that were refused memory ask again. */
  xa_epoch_advance();
}

struct xa_tree *xa_harvest_window(void) {
  pthread_mutex_lock(&lock);
  take_all(EVERYTHING);
  struct xa_tree *window = ledger;
  ledger = NULL;
  ask_for_new_trees();
  pthread_mutex_unlock(&lock);
  return window;
}

void xa_harvest_set_paused(bool paused) {
  pthread_mutex_lock(&lock);
  if (paused != is_paused) take_all(EVERYTHING);
  is_paused = paused;
  pthread_mutex_unlock(&lock);
}

bool xa_harvest_give_slots(const uint32_t owners[XA_INLINE_SLOTS]) {
  pthread_mutex_lock(&lock);
  bool is_done = take_all(COUNTERS);
  for (size_t i = 0; is_done && i < XA_INLINE_SLOTS; i++) slot_owners[i] = owners[i];
  pthread_mutex_unlock(&lock);
  return is_done;
}

void xa_harvest_before_fork(void) {
  pthread_mutex_lock(&lock);
}

void xa_harvest_after_fork_in_parent(void) {
  pthread_mutex_unlock(&lock);
}

void xa_harvest_after_fork_in_child(void) {
  xa_ledger_free(ledger);
  ledger = NULL;
  xa_take_strays(&(struct xa_posting){0});
  xa_roster_after_fork_in_child();
  xa_call_losses = (struct xa_call_losses){0};
  pthread_mutex_unlock(&lock);
}
