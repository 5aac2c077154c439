#include "exporter/fork/gate.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/macros.h"
#include "exporter/fork/loader_lock.h"

/* The thread inside may need a lock that the forking thread holds: the loader's, if a library's
 * constructor forks. Only a time limit ends that. */
#define LONGEST_WAIT (3 * XA_SECOND)

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool installed;
static bool forced; /* Written only while the child has one thread. */
static XA_THREAD_LOCAL bool held_for_fork;

static void before_fork(void) {
  int saved_errno = errno;
  struct timespec deadline = xa_timespec(xa_unix_ns() + LONGEST_WAIT);
  held_for_fork = pthread_mutex_timedlock(&gate, &deadline) == 0;
  errno = saved_errno;
}

static void after_fork_in_parent(void) {
  if (held_for_fork) pthread_mutex_unlock(&gate);
}

static void after_fork_in_child(void) {
  if (held_for_fork) {
    pthread_mutex_unlock(&gate);
  } else {
    forced = true;
    pthread_mutex_init(&gate, NULL);
  }
}

void xa_fork_gate_install(void) {
  if (atomic_exchange(&installed, true)) return;
  xa_loader_lock_find();
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void xa_fork_gate_enter(void) {
  if (atomic_load(&installed)) pthread_mutex_lock(&gate);
}

void xa_fork_gate_leave(void) {
  if (atomic_load(&installed)) pthread_mutex_unlock(&gate);
}

bool xa_fork_gate_was_forced(void) {
  return forced;
}
