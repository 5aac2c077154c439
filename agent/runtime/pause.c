#include "agent/runtime/pause.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/features.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned reasons;
static atomic_bool has_resumed;

void xa_pause_set(enum xa_pause_reason reason, bool applies) {
  xa_pause_lock();
  unsigned before = atomic_load(&reasons);
  unsigned after = applies ? before | reason : before & ~(unsigned)reason;
  if (before && !after) atomic_store(&has_resumed, true);
  atomic_store(&reasons, after);
  if (!before != !after) XA_FEATURES_RUN(set_paused, after != 0);
  xa_pause_unlock();
}

bool xa_pause_take_history(void) {
  bool is_paused = atomic_load(&reasons) != 0;
  return atomic_exchange(&has_resumed, false) || is_paused;
}

void xa_pause_lock(void) {
  pthread_mutex_lock(&lock);
}

void xa_pause_unlock(void) {
  pthread_mutex_unlock(&lock);
}
