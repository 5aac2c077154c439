#include "agent/runtime/pause.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/features.h"
#include "agent/lock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned reasons;
static atomic_bool has_resumed;
static bool features_are_paused;

/* Context: the lock. */
static void tell_features(void) {
  bool is_paused = atomic_load(&reasons) != 0;
  if (is_paused == features_are_paused) return;
  features_are_paused = is_paused;
  XA_FEATURES_RUN(set_paused, is_paused);
}

void xa_pause_set(enum xa_pause_reason reason, bool applies) {
  if (applies) {
    atomic_fetch_or(&reasons, reason);
  } else if (atomic_fetch_and(&reasons, ~(unsigned)reason) & reason) {
    atomic_store(&has_resumed, true);
  }
  /* Failing that, the fork that holds the lock tells them. */
  if (!xa_lock_within(&lock, XA_SECOND)) return;
  tell_features();
  pthread_mutex_unlock(&lock);
}

bool xa_pause_take_history(void) {
  bool is_paused = atomic_load(&reasons) != 0;
  return atomic_exchange(&has_resumed, false) || is_paused;
}

void xa_pause_before_fork(void) {
  pthread_mutex_lock(&lock);
}

void xa_pause_after_fork_in_parent(void) {
  tell_features();
  pthread_mutex_unlock(&lock);
}

void xa_pause_after_fork_in_child(void) {
  pthread_mutex_unlock(&lock);
}
