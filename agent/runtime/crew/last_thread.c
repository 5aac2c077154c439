#include "agent/runtime/crew/last_thread.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/services.h"
#include "agent/threads/lifecycle.h"
#include "base/clock.h"
#include "base/macros.h"

/* Set after the two below, which the host's exit handlers are to find. */
static atomic_bool main_has_ended;
static sigset_t main_mask;
static char main_name[XA_THREAD_NAME_SIZE];

static _Atomic int64_t last_end_ns;

void xa_last_thread_note_end(void) {
  if (gettid() == getpid()) {
    pthread_sigmask(SIG_SETMASK, NULL, &main_mask);
    prctl(PR_GET_NAME, main_name, 0, 0, 0);
    atomic_store(&main_has_ended, true);
  }
  if (!atomic_load(&main_has_ended)) return;
  atomic_store(&last_end_ns, xa_monotonic_ns());
  xa_runtime_wake_governor();
}

static _Noreturn void exit_as_the_host(void) {
  xa_threads_discharge();
  if (atomic_load(&main_has_ended)) {
    prctl(PR_SET_NAME, main_name, 0, 0, 0);
    pthread_sigmask(SIG_SETMASK, &main_mask, NULL);
  }
  exit(EXIT_SUCCESS);
}

int64_t xa_last_thread_watch(int64_t monotonic_ns) {
  if (xa_threads_count_host() <= 0) exit_as_the_host();
  if (!atomic_load(&main_has_ended)) return monotonic_ns + XA_SECOND;
  /* A thread is still counted for a moment after its note: look again soon, then ever later. */
  int64_t since_ns = monotonic_ns - atomic_load(&last_end_ns);
  return monotonic_ns + XA_MIN(XA_MAX(since_ns, XA_MILLISECOND), XA_SECOND);
}

void xa_last_thread_after_fork_in_child(void) {
  atomic_store(&main_has_ended, false);
}
