#include "agent/threads/lifecycle.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/features.h"
#include "agent/guard.h"
#include "agent/threads/next.h"
#include "agent/threads/records.h"

enum role { STRANGER, HOST, ENDED, AGENT };

static XA_THREAD_LOCAL _Atomic unsigned char role;
static XA_THREAD_LOCAL unsigned char rounds_left;

static pthread_key_t end_key;
static atomic_bool tracking;
static _Atomic pid_t tracked_process;
static void (*after_end)(void);

/* ThreadSanitizer dismantles a thread in the last round, so under it we take the one before. */
static unsigned char destructor_rounds = PTHREAD_DESTRUCTOR_ITERATIONS;

/* glibc's own count of threads, which it publishes for debuggers. The process ends when it falls to
 * 0. It leaves out the kernel's helpers, such as io_uring's, and needs no /proc. */
static const _Atomic unsigned *glibc_thread_count;

static _Atomic int adopted_threads, expected_threads;
static _Atomic unsigned agent_threads_begun, agent_threads_ended;

static void end_host_thread(void) {
  xa_guard_enter();
  XA_FEATURES_RUN(thread_end);
  role = ENDED;
  atomic_fetch_sub(&adopted_threads, 1);
  xa_records_unbind();
  after_end();
  xa_guard_leave();
}

/* Re-arms itself, so that the host's own destructors are still recorded. */
static void on_destructor_round(void *value) {
  if (--rounds_left > 0 && pthread_setspecific(end_key, value) == 0) return;
  if (role == HOST) end_host_thread();
  if (role == AGENT) atomic_fetch_add(&agent_threads_ended, 1);
}

/* glibc allocates here only for keys past its first 32, which takes an agent opened late. */
static bool arm_destructor(unsigned char rounds) {
  rounds_left = rounds;
  return pthread_setspecific(end_key, &end_key) == 0;
}

static bool adopt(struct xa_thread *record, unsigned char rounds) {
  int saved_errno = errno;
  xa_guard_enter();
  /* A child's tables are still its parent's until our fork handler has run, if it ever does, and an
   * older handler may start a thread before that. */
  bool is_tracked = atomic_load(&tracked_process) == getpid();
  /* A signal handler may have come first. */
  unsigned char stranger = STRANGER;
  if (is_tracked && atomic_compare_exchange_strong(&role, &stranger, HOST)) {
    if (arm_destructor(rounds)) {
      atomic_fetch_add(&adopted_threads, 1);
      xa_records_bind(record ? record : xa_records_claim());
      record = NULL;
      XA_FEATURES_RUN(thread_start);
    } else {
      role = ENDED;
    }
  }
  xa_thread_release(record);
  xa_guard_leave();
  errno = saved_errno;
  return role == HOST;
}

bool xa_threads_adopt(void) {
  unsigned char known = atomic_load_explicit(&role, memory_order_relaxed);
  if (XA_LIKELY(known != STRANGER)) return known == HOST;
  /* The thread may be in its destructors already, so at most one more round will come. */
  return xa_threads_are_tracked() && adopt(NULL, 1);
}

void xa_threads_expect(int count) {
  atomic_fetch_add(&expected_threads, count);
}

void xa_threads_adopt_new(struct xa_thread *record) {
  adopt(record, destructor_rounds);
  xa_threads_expect(-1);
  if (role == HOST) rounds_left = destructor_rounds;
}

bool xa_threads_prepare(void (*on_end)(void)) {
  if (pthread_key_create(&end_key, on_destructor_round) != 0) return false;
  after_end = on_end;
  if (xa_global_symbol("__tsan_init")) destructor_rounds--;
  glibc_thread_count = xa_global_symbol("__nptl_nthreads");
  return true;
}

void xa_threads_start(void) {
  atomic_store(&tracked_process, getpid());
  atomic_store(&tracking, true);
  adopt(NULL, destructor_rounds);
}

bool xa_threads_are_tracked(void) {
  return atomic_load(&tracking);
}

void xa_threads_enlist(void) {
  if (role == AGENT) return;
  /* Code that wraps pthread_create too has run first, and allocated. */
  if (role == HOST) end_host_thread();
  xa_guard_enter();
  role = AGENT;
  if (arm_destructor(1)) atomic_fetch_add(&agent_threads_begun, 1);
}

bool xa_threads_is_agent(void) {
  return atomic_load_explicit(&role, memory_order_relaxed) == AGENT;
}

void xa_threads_discharge(void) {
  atomic_fetch_add(&agent_threads_ended, 1);
  role = STRANGER;
  xa_guard_leave();
}

/* In this order, a thread that is starting may be counted twice, but is not missed. */
static int count_known(void) {
  int expected = atomic_load(&expected_threads);
  return expected + atomic_load(&adopted_threads);
}

bool xa_threads_caller_is_alone(void) {
  return count_known() <= (role == HOST);
}

bool xa_threads_caller_is_newest(void) {
  return xa_records_count_up_to(gettid()) >= count_known();
}

static int count_all(void) {
  if (glibc_thread_count) return (int)atomic_load(glibc_thread_count);
  /* The folder has a link for each thread, and a main thread that has ended keeps its own. */
  struct stat status;
  if (stat("/proc/self/task", &status) != 0) return XA_THREADS_UNKNOWN;
  int count = (int)status.st_nlink - 2;
  return stat("/proc/self/cwd", &status) != 0 && errno == ENOENT ? count - 1 : count;
}

int xa_threads_count_host(void) {
  /* In this order, every thread that is subtracted was there to be counted. */
  unsigned begun = atomic_load(&agent_threads_begun);
  int all = count_all();
  int ours = (int)(begun - atomic_load(&agent_threads_ended));
  return all == XA_THREADS_UNKNOWN ? all : all - ours;
}

bool xa_threads_has_strangers(void) {
  int before = atomic_load(&adopted_threads);
  int all = xa_threads_count_host();
  return all > before || all > atomic_load(&adopted_threads);
}

int xa_threads_count_agent(void) {
  unsigned ended = atomic_load(&agent_threads_ended);
  return (int)(atomic_load(&agent_threads_begun) - ended);
}

void xa_threads_after_fork_in_child(void) {
  atomic_store(&adopted_threads, role == HOST);
  atomic_store(&expected_threads, 0);
  atomic_store(&agent_threads_begun, 0);
  atomic_store(&agent_threads_ended, 0);
  xa_records_after_fork_in_child();
}

void xa_threads_resume_in_child(void) {
  atomic_store(&tracked_process, getpid());
}
