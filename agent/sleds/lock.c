#include "agent/sleds/lock.h"

#include <pthread.h>

#include "agent/lock.h"
#include "base/macros.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static XA_THREAD_LOCAL unsigned lock_depth;

void xa_sleds_lock(void) {
  if (lock_depth++ == 0) pthread_mutex_lock(&lock);
}

bool xa_sleds_try_lock(void) {
  if (lock_depth++ > 0 || xa_lock_within(&lock, XA_SECOND)) return true;
  lock_depth--;
  return false;
}

void xa_sleds_unlock(void) {
  if (lock_depth == 1) pthread_mutex_unlock(&lock);
  lock_depth--;
}

bool xa_sleds_lock_is_mine(void) {
  return lock_depth > 0;
}
