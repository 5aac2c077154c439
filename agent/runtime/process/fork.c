#include "agent/runtime/process/fork.h"

#include <errno.h>
#include <pthread.h>

#include "agent/features.h"
#include "agent/guard.h"
#include "agent/runtime/crew/crew.h"
#include "agent/threads/lifecycle.h"

/* A crash handler may fork while its thread is in the middle of the agent's code, with our locks
 * held. Such a child is left as it is, without threads. */
static bool fork_interrupted_the_agent(void) {
  return xa_guard_depth > 1;
}

static XA_THREAD_LOCAL bool is_handled;

static void before_fork(void) {
  xa_guard_enter();
  if (fork_interrupted_the_agent()) return;
  is_handled = xa_crew_is_here();
  if (!is_handled) return;
  int saved_errno = errno;
  xa_crew_before_fork();
  XA_FEATURES_RUN(before_fork);
  errno = saved_errno;
}

static void after_fork_in_parent(void) {
  if (!fork_interrupted_the_agent() && is_handled) {
    int saved_errno = errno;
    XA_FEATURES_RUN(after_fork_in_parent);
    xa_crew_after_fork_in_parent();
    errno = saved_errno;
  }
  xa_guard_leave();
}

static void after_fork_in_child(void) {
  if (!fork_interrupted_the_agent() && is_handled) {
    int saved_errno = errno;
    xa_threads_after_fork_in_child();
    xa_crew_after_fork_in_child();
    XA_FEATURES_RUN(after_fork_in_child);
    xa_threads_resume_in_child();
    xa_crew_start_in_child();
    errno = saved_errno;
  }
  xa_guard_leave();
}

void xa_fork_install_handlers(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
