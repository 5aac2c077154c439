/* For a host thread that must not wait for a lock of ours without end: the holder may be waiting
 * for the loader's lock or one of the host's, which the caller holds, or be the code that a signal
 * interrupted. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/clock.h"

/* ThreadSanitizer does not know pthread_mutex_clocklock, hence the wall clock. */
static inline bool xa_lock_within(pthread_mutex_t *mutex, int64_t patience_ns) {
  struct timespec deadline = xa_timespec(xa_unix_ns() + patience_ns);
  return pthread_mutex_timedlock(mutex, &deadline) == 0;
}
