#include "agent/runtime/crew/worker.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/runtime/crew/futex.h"
#include "agent/threads/lifecycle.h"
#include "base/clock.h"
#include "base/macros.h"

enum state { ABSENT, RUNNING, STOPPING };

/* Symbolizing needs half of this. */
static size_t stack_size = (size_t)2 << 20;

static _Atomic int64_t cpu_ns;
static XA_THREAD_LOCAL int64_t own_cpu_counted_ns;

/* glibc takes the host's thread-local variables out of every thread's stack. */
static int add_room_for_tls(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_TLS) stack_size += segment->p_memsz + segment->p_align;
  }
  return 0;
}

void xa_workers_prepare(void) {
  dl_iterate_phdr(add_room_for_tls, NULL);
}

static bool change_state(struct xa_worker *worker, uint32_t from, uint32_t to) {
  return atomic_compare_exchange_strong(&worker->state, &from, to);
}

static void count_own_cpu(void) {
  int64_t used = xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (used <= own_cpu_counted_ns) return;
  atomic_fetch_add(&cpu_ns, used - own_cpu_counted_ns);
  own_cpu_counted_ns = used;
}

/* A host's ThreadSanitizer sees our calls to libc but not our atomics, and would report races. */
XA_EXPORT void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
XA_EXPORT void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));

static void run_unwatched(struct xa_worker *worker) {
  bool is_watched = AnnotateIgnoreWritesBegin && AnnotateIgnoreWritesEnd;
  if (is_watched) AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  worker->run();
  if (is_watched) AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

static void *live(void *argument) {
  struct xa_worker *worker = argument;
  xa_threads_enlist();
  atomic_store(&worker->id, gettid());
  prctl(PR_SET_NAME, worker->name, 0, 0, 0);
  do {
    run_unwatched(worker);
    count_own_cpu();
  } while (!change_state(worker, STOPPING, ABSENT));
  xa_futex_wake(&worker->state);
  return NULL;
}

/* The thread inherits the mask, so there is no moment at which it could take a signal. */
static int create_thread(struct xa_worker *worker) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_size);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, live, worker);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return error;
}

int xa_worker_start(struct xa_worker *worker) {
  if (change_state(worker, STOPPING, RUNNING) || !change_state(worker, ABSENT, RUNNING)) return 0;
  atomic_store(&worker->id, 0);
  int error = create_thread(worker);
  if (error) atomic_store(&worker->state, ABSENT);
  return error;
}

bool xa_worker_is_running(const struct xa_worker *worker) {
  return atomic_load(&worker->state) == RUNNING;
}

void xa_worker_stop(struct xa_worker *worker) {
  if (change_state(worker, RUNNING, STOPPING)) xa_worker_wake(worker);
}

bool xa_worker_is_stopping(const struct xa_worker *worker) {
  return atomic_load(&worker->state) == STOPPING;
}

bool xa_worker_await_gone(struct xa_worker *worker, int64_t deadline_ns) {
  for (int64_t now = xa_monotonic_ns(); now < deadline_ns; now = xa_monotonic_ns()) {
    uint32_t state = atomic_load(&worker->state);
    pid_t id = atomic_load(&worker->id);
    if (state == ABSENT && (id == 0 || tgkill(getpid(), id, 0) != 0)) {
      atomic_store(&worker->id, 0);
      return true;
    }
    /* Nothing announces the thread's last moment. */
    xa_futex_wait(&worker->state, state, state == ABSENT ? now + 50 * XA_MICROSECOND : deadline_ns);
  }
  return false;
}

void xa_worker_sleep(struct xa_worker *worker, int64_t deadline_ns) {
  count_own_cpu();
  xa_futex_wait(&worker->woken, false, deadline_ns);
  atomic_store(&worker->woken, false);
}

void xa_worker_wake(struct xa_worker *worker) {
  if (!atomic_exchange(&worker->woken, true)) xa_futex_wake(&worker->woken);
}

int64_t xa_workers_take_cpu_ns(void) {
  count_own_cpu();
  return atomic_exchange(&cpu_ns, 0);
}

void xa_worker_forget(struct xa_worker *worker) {
  atomic_store(&worker->state, ABSENT);
  atomic_store(&worker->woken, false);
  atomic_store(&worker->id, 0);
}

void xa_workers_after_fork_in_child(void) {
  atomic_store(&cpu_ns, 0);
}
