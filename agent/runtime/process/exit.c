#include "agent/runtime/process/exit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/guard.h"
#include "agent/runtime/crew/crew.h"
#include "agent/runtime/crew/exporter.h"
#include "agent/threads/next.h"
#include "base/log.h"
#include "exporter/fork/gate.h"

/* glibc runs the exiting thread's thread_local destructors before any exit handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module);
extern XA_HIDDEN void *__dso_handle;

XA_DECLARE_NEXT(exit)

static void send_last_window(void) {
  if (!xa_crew_is_here()) return;
  int saved_errno = errno;
  xa_guard_enter();
  xa_crew_finish();
  xa_guard_leave();
  errno = saved_errno;
}

static void as_exit_begins(void *unused) {
  (void)unused;
  if (xa_crew_is_here() && xa_exporter_may_use_tls()) send_last_window();
}

XA_WRAPPER void exit(int status) {
  as_exit_begins(NULL);
  XA_NEXT(exit)(status);
  __builtin_unreachable();
}

static void add_exit_handler(void) {
  if (atexit(send_last_window) != 0) xa_log(XA_LOG_DEBUG, "cannot register an exit handler");
}

void xa_exit_install_handlers(void) {
  add_exit_handler();
  /* For a return from main, which passes no wrapper. Main's pthread_exit does not run it. */
  if (gettid() == getpid()) __cxa_thread_atexit_impl(as_exit_begins, NULL, (void *)&__dso_handle);
}

/* For exits that neither of the early hooks sees, such as err() on a thread. Handlers run newest
 * first. */
void xa_exit_precede_tls_clean_up(void) {
  xa_fork_gate_enter(); /* A child must not inherit the lock of the list. */
  add_exit_handler();
  xa_fork_gate_leave();
}
