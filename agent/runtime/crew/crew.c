#include "agent/runtime/crew/crew.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/features.h"
#include "agent/guard.h"
#include "agent/lock.h"
#include "agent/runtime/crew/environment.h"
#include "agent/runtime/crew/exporter.h"
#include "agent/runtime/crew/fragile_fork.h"
#include "agent/runtime/crew/futex.h"
#include "agent/runtime/crew/governor.h"
#include "agent/runtime/crew/log_relay.h"
#include "agent/runtime/pause.h"
#include "agent/services.h"
#include "agent/threads/lifecycle.h"
#include "base/clock.h"
#include "base/log.h"
#include "exporter/fork/gate.h"
#include "exporter/fork/loader_lock.h"

/* A little under the two seconds that we promise. */
#define EXIT_PATIENCE (1900 * XA_MILLISECOND)

/* The host's call fails if a thread is left, so this outlasts any window's export. */
#define STOP_PATIENCE (10 * XA_SECOND)

/* Host threads take it to start or stop ours, and to fork. Our threads never do. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic pid_t process;
static int64_t start_delay_ns;
static _Atomic int64_t delay_end_ns; /* 0 once recording has begun. */
static atomic_bool is_dormant;       /* In the delay, with no thread to notice its end. */
static atomic_bool is_finishing;

/* See fragile_fork.h. */
static xa_fork_condition *fork_condition;
static bool threads_would_abort_child, threads_would_abort;

static void warn_of_no_thread(int error) {
  XA_WARN_ONCE("cannot start a thread (%s): this process is not profiled until one can start",
               strerrordesc_np(error));
}

static bool start_exporter(void) {
  int error = xa_worker_start(&xa_exporter);
  if (error) warn_of_no_thread(error);
  return !error;
}

/* The kernel also refuses a thread while the process is in exec, which deserves no warning. */
static void start_exporter_from_governor(void) {
  static int last_error;
  int error = xa_worker_start(&xa_exporter);
  if (error && last_error) warn_of_no_thread(error);
  last_error = error;
}

static bool start_governor(void) {
  atomic_store(&is_dormant, false);
  int error = threads_would_abort ? ENOTSUP : xa_worker_start(&xa_governor);
  if (error && !threads_would_abort) warn_of_no_thread(error);
  xa_pause_set(XA_PAUSE_NO_THREAD, error != 0);
  if (error) XA_FEATURES_RUN(halt);
  return !error;
}

static bool is_delayed(void) {
  return atomic_load(&delay_end_ns) != 0;
}

/* Both at once, so that neither is still to come when the host enters a sandbox. */
static bool start_both(void) {
  return start_governor() && !is_delayed() && start_exporter();
}

/* On the governor: ends the delay, and starts an exporter that is missing. */
static int64_t do_chores(int64_t monotonic_ns) {
  int64_t end_ns = atomic_load(&delay_end_ns);
  if (monotonic_ns < end_ns) return end_ns;
  if (end_ns) {
    xa_pause_set(XA_PAUSE_DELAY, false);
    xa_exporter_begin();
    atomic_store(&delay_end_ns, 0);
  }
  if (!xa_worker_is_stopping(&xa_governor)) start_exporter_from_governor();
  return XA_NEVER;
}

bool xa_crew_prepare(const struct xa_settings *settings, void (*after_load)(void)) {
  start_delay_ns = settings->start_delay_ns;
  fork_condition = xa_fragile_fork_condition();
  xa_loader_lock_find();
  xa_workers_prepare();
  xa_governor_prepare(do_chores);
  if (!xa_exporter_prepare(settings, after_load)) return false;
  xa_exporter_begin();
  return true;
}

void xa_crew_start(void) {
  pthread_mutex_lock(&lock);
  atomic_store(&process, getpid());
  if (start_delay_ns > 0) {
    xa_pause_set(XA_PAUSE_DELAY, true);
    atomic_store(&delay_end_ns, xa_monotonic_ns() + start_delay_ns);
    atomic_store(&is_dormant, true);
  }
  if (!is_delayed() || xa_threads_count_host() > 1) start_both();
  pthread_mutex_unlock(&lock);
}

bool xa_crew_is_here(void) {
  pid_t ours = atomic_load(&process);
  return ours != 0 && ours == getpid();
}

pid_t xa_crew_thread_id(void) {
  return atomic_load(&xa_governor.id);
}

static void end_dormancy(void) {
  int saved_errno = errno;
  xa_guard_enter();
  if (xa_crew_is_here() && pthread_mutex_trylock(&lock) == 0) {
    if (atomic_load(&is_dormant)) start_governor();
    pthread_mutex_unlock(&lock);
  }
  xa_guard_leave();
  errno = saved_errno;
}

bool xa_runtime_poll_delay(void) {
  if (XA_LIKELY(!atomic_load_explicit(&is_dormant, memory_order_relaxed))) return false;
  if (!xa_guard_is_held() && xa_monotonic_ns() >= atomic_load(&delay_end_ns)) end_dormancy();
  return atomic_load(&is_dormant);
}

void xa_runtime_host_creates_thread(void) {
  if (atomic_load_explicit(&is_dormant, memory_order_relaxed)) end_dormancy();
}

static void stop_both(void) {
  int64_t deadline_ns = xa_monotonic_ns() + STOP_PATIENCE;
  /* The governor first, as it would start the exporter again. */
  xa_worker_stop(&xa_governor);
  xa_worker_await_gone(&xa_governor, deadline_ns);
  xa_worker_stop(&xa_exporter);
  xa_worker_await_gone(&xa_exporter, deadline_ns);
  /* A name look-up that was under way has a thread too. */
  while (xa_threads_count_agent() > 0 && xa_monotonic_ns() < deadline_ns) {
    xa_futex_sleep(XA_MILLISECOND);
  }
  xa_log_relay_flush();
}

static void restart_both(void) {
  if (!atomic_load(&is_dormant) && !atomic_load(&is_finishing)) start_both();
}

void xa_crew_step_aside(void) {
  pthread_mutex_lock(&lock);
  stop_both();
}

void xa_crew_come_back(void) {
  restart_both();
  pthread_mutex_unlock(&lock);
}

/* A young child has no exporter yet, and a thread that could not start before may start now. */
static bool ensure_exporter(void) {
  if (xa_worker_is_running(&xa_exporter)) return true;
  if (is_delayed() || !xa_lock_within(&lock, XA_SECOND)) return false;
  bool started = start_both();
  pthread_mutex_unlock(&lock);
  return started;
}

int xa_crew_flush(void) {
  return !atomic_load(&is_finishing) && ensure_exporter() ? xa_exporter_flush() : -ENOTSUP;
}

void xa_crew_prepare_for_new_root(void) {
  if (!atomic_load(&is_finishing) && ensure_exporter()) {
    xa_exporter_begin_flush(xa_monotonic_ns() + STOP_PATIENCE);
  }
}

void xa_crew_finish(void) {
  int64_t now = xa_monotonic_ns();
  atomic_store(&is_finishing, true);
  if (atomic_load(&is_dormant) && now >= atomic_load(&delay_end_ns)) {
    XA_WARN_ONCE(
        "nothing was profiled: after PROFILING_START_DELAY the agent starts when the program "
        "next allocates or creates a thread, and it did neither");
  }
  bool is_late = ensure_exporter() && !xa_exporter_finish(now + EXIT_PATIENCE);
  xa_log_relay_flush();
  if (is_late) XA_WARN_ONCE("the last profile was not ready in 2 s: exiting without it");
}

static void prepare_fragile_fork(void) {
  if (fork_condition()) stop_both();
  threads_would_abort_child = !fork_condition() || xa_threads_count_agent() > 0;
}

void xa_crew_before_fork(void) {
  pthread_mutex_lock(&lock);
  if (fork_condition) prepare_fragile_fork();
  /* Before the other locks: whoever is inside may wait for the loader, and a constructor that holds
   * the loader may want them. */
  xa_fork_gate_close();
  xa_governor_before_fork();
  xa_pause_before_fork();
}

void xa_crew_after_fork_in_parent(void) {
  xa_pause_after_fork_in_parent();
  xa_governor_after_fork_in_parent();
  if (fork_condition) restart_both();
  pthread_mutex_unlock(&lock);
}

void xa_crew_after_fork_in_child(void) {
  atomic_store(&process, getpid());
  xa_pause_after_fork_in_child();
  xa_workers_after_fork_in_child();
  xa_log_relay_after_fork_in_child();
  xa_environment_after_fork_in_child();
  xa_governor_after_fork_in_child();
  xa_exporter_after_fork_in_child();
  xa_exporter_begin();
}

void xa_crew_start_in_child(void) {
  threads_would_abort |= threads_would_abort_child;
  if (threads_would_abort) {
    xa_log(XA_LOG_INFO, "not profiling this child: QEMU or a sanitizer lets it start no thread");
  }
  if (xa_monotonic_ns() < atomic_load(&delay_end_ns)) {
    atomic_store(&is_dormant, true);
  } else if (!atomic_load(&is_finishing)) {
    start_governor();
  }
  pthread_mutex_unlock(&lock);
}
