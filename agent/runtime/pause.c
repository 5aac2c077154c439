#include "agent/runtime/pause.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/features.h"
#include "agent/lock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned reasons;
static atomic_bool has_resumed;
static atomic_bool features_are_paused;

static bool have_features_heard(void) {
  return atomic_load(&features_are_paused) == (atomic_load(&reasons) != 0);
}

/* Whoever holds the lock looks again after letting go, for the sake of a caller that gave up. */
static void tell_features(void) {
  do {
    if (!xa_lock_within(&lock, XA_SECOND)) return;
    if (!have_features_heard()) {
      bool is_paused = !atomic_load(&features_are_paused);
      XA_FEATURES_RUN(set_paused, is_paused);
      atomic_store(&features_are_paused, is_paused);
    }
    pthread_mutex_unlock(&lock);
  } while (!have_features_heard());
}

void xa_pause_set(enum xa_pause_reason reason, bool applies) {
  if (applies) {
    atomic_fetch_or(&reasons, reason);
  } else if (atomic_fetch_and(&reasons, ~(unsigned)reason) & reason) {
    atomic_store(&has_resumed, true);
  }
  tell_features();
}

bool xa_pause_take_history(void) {
  bool is_paused = atomic_load(&reasons) != 0;
  return atomic_exchange(&has_resumed, false) || is_paused;
}

void xa_pause_before_fork(void) {
  pthread_mutex_lock(&lock);
}

void xa_pause_after_fork_in_parent(void) {
  pthread_mutex_unlock(&lock);
  if (!have_features_heard()) tell_features();
}

void xa_pause_after_fork_in_child(void) {
  pthread_mutex_unlock(&lock);
}
