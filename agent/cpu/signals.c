#include "agent/cpu/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <ucontext.h>

#include "agent/cpu/timers.h"
#include "agent/guard.h"
#include "agent/services.h"
#include "agent/threads/next.h"

XA_DECLARE_NEXT(sigaction)
XA_DECLARE_NEXT(signal)
XA_DECLARE_NEXT(__sysv_signal)
XA_DECLARE_NEXT(pthread_sigmask)
XA_DECLARE_NEXT(sigprocmask)

enum { STACK_FOR_A_SAMPLE = 4096 };

static atomic_bool borrowed;
static struct sigaction displaced; /* The default action, which the host still believes in. */

static bool is_short_of_stack(const ucontext_t *context) {
  uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
  return room < XA_MIN(context->uc_stack.ss_size, STACK_FOR_A_SAMPLE);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number;
  /* The host's own handler may be running, on an alternate stack sized for it alone. */
  if (info->si_code != SI_TIMER || is_short_of_stack(context)) return;
  xa_guard_enter();
  xa_cpu_timers_on_signal(context);
  xa_guard_leave();
}

bool xa_cpu_signal_borrow(void) {
  if (XA_NEXT(sigaction)(XA_CPU_SIGNAL, NULL, &displaced) != 0) return false;
  if (displaced.sa_handler != SIG_DFL) return false;
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigfillset(&action.sa_mask); /* No handler of the host's can then longjmp out of ours. */
  borrowed = XA_NEXT(sigaction)(XA_CPU_SIGNAL, &action, NULL) == 0;
  return borrowed;
}

static bool is_installed(void) {
  struct sigaction current;
  return XA_NEXT(sigaction)(XA_CPU_SIGNAL, NULL, &current) != 0 ||
         current.sa_sigaction == on_signal;
}

bool xa_cpu_signal_is_ours(void) {
  if (borrowed && !is_installed()) {
    xa_cpu_timers_stop_for_good();
    borrowed = false;
  }
  return borrowed;
}

bool xa_cpu_signal_is_blocked(void) {
  sigset_t mask;
  return XA_NEXT(pthread_sigmask)(SIG_BLOCK, NULL, &mask) != 0 || sigismember(&mask, XA_CPU_SIGNAL);
}

/* Restoring the default action also discards any signal of ours that is still on its way. */
static void give_back(void) {
  if (xa_cpu_timers_are_in_this_process()) {
    xa_cpu_timers_stop_for_good();
    if (!atomic_exchange(&borrowed, false)) return;
    xa_runtime_wake_governor();
  }
  XA_NEXT(sigaction)(XA_CPU_SIGNAL, &displaced, NULL);
}

/* Whether the host's request can be answered without telling the kernel. Daemons reset every
 * signal to its default, which is no use of it. */
static bool keeps_signal(int number, sighandler_t wanted) {
  if (number != XA_CPU_SIGNAL || !borrowed) return false;
  /* A child that came without our fork handlers may have given it back already. */
  if (!xa_cpu_timers_are_in_this_process() && !is_installed()) return false;
  if (wanted == SIG_DFL) return true;
  give_back();
  return false;
}

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

/* The signal has been found unblocked where we had seen it blocked. That may be a handler under
 * sigsuspend or ppoll, whose return will block it unseen, so the timer must stay off. */
static XA_THREAD_LOCAL bool is_on_loan;

static int change_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old) {
  if (!borrowed || !set) return next(how, set, old);
  bool named = sigismember(set, XA_CPU_SIGNAL);
  bool blocks = named && how != SIG_UNBLOCK;
  bool unblocks = named ? how == SIG_UNBLOCK : how == SIG_SETMASK;
  bool stopped_here = blocks && xa_cpu_timers_set_blocked(true);
  sigset_t own_old;
  if (!old) old = &own_old;
  int result = next(how, set, old);
  bool was_blocked = result == 0 && sigismember(old, XA_CPU_SIGNAL);
  if (result != 0 || (blocks && was_blocked)) {
    /* Nothing has changed. A timer that ran under a blocked signal means a handler's own mask,
     * which will lift unseen. */
    if (stopped_here) xa_cpu_timers_set_blocked(false);
  } else if (blocks) {
    is_on_loan = !stopped_here;
  } else if (unblocks && was_blocked) {
    if (!is_on_loan) xa_cpu_timers_set_blocked(false);
    is_on_loan = false;
  }
  return result;
}

XA_WRAPPER int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  if (!keeps_signal(number, action ? action->sa_handler : SIG_DFL)) {
    return XA_NEXT(sigaction)(number, action, old);
  }
  if (old) *old = displaced;
  return 0;
}

XA_WRAPPER sighandler_t signal(int number, sighandler_t handler) {
  return keeps_signal(number, handler) ? SIG_DFL : XA_NEXT(signal)(number, handler);
}

/* What signal() is called under a strict -std=c11. */
XA_WRAPPER sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return keeps_signal(number, handler) ? SIG_DFL : XA_NEXT(__sysv_signal)(number, handler);
}

XA_WRAPPER int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
  return change_mask(XA_NEXT(pthread_sigmask), how, set, old);
}

XA_WRAPPER int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
  return change_mask(XA_NEXT(sigprocmask), how, set, old);
}
