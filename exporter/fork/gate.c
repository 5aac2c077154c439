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

/* Of the fork that this thread is making. */
static XA_THREAD_LOCAL enum { NOT_TRIED, HELD, GIVEN_UP } closing;

void xa_fork_gate_close(void) {
  if (closing != NOT_TRIED || !atomic_load(&installed)) return;
  int saved_errno = errno;
  struct timespec deadline = xa_timespec(xa_unix_ns() + LONGEST_WAIT);
  closing = pthread_mutex_timedlock(&gate, &deadline) == 0 ? HELD : GIVEN_UP;
  errno = saved_errno;
}

static void after_fork_in_parent(void) {
  if (closing == HELD) pthread_mutex_unlock(&gate);
  closing = NOT_TRIED;
}

static void after_fork_in_child(void) {
  if (closing == GIVEN_UP) {
    forced = true;
    pthread_mutex_init(&gate, NULL);
  }
  after_fork_in_parent();
}

void xa_fork_gate_install(void) {
  if (atomic_exchange(&installed, true)) return;
  xa_loader_lock_find();
  pthread_atfork(xa_fork_gate_close, after_fork_in_parent, after_fork_in_child);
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
