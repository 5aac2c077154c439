#include "agent/runtime/crew/governor.h"

#include "agent/features.h"
#include "agent/lock.h"
#include "agent/runtime/crew/last_thread.h"
#include "agent/runtime/crew/log_relay.h"
#include "agent/services.h"
#include "base/clock.h"

/* Most children exec within this time, and so pay for nothing but the thread's start. */
#define QUIET_AFTER_FORK (20 * XA_MILLISECOND)

static void run(void);

struct xa_worker xa_governor = {.name = "xray-governor", .run = run};

static int64_t (*do_chores)(int64_t monotonic_ns);
static int64_t quiet_until_ns;

static pthread_mutex_t tending = PTHREAD_MUTEX_INITIALIZER;
static bool fork_holds_tending;

static int64_t tend(void) {
  pthread_mutex_lock(&tending);
  int64_t next_ns = XA_NEVER;
  for (const struct xa_feature **feature = xa_features; *feature; feature++) {
    int64_t wanted_ns = (*feature)->tend ? (*feature)->tend(xa_monotonic_ns()) : XA_NEVER;
    next_ns = XA_MIN(next_ns, wanted_ns);
  }
  pthread_mutex_unlock(&tending);
  return next_ns;
}

/* Returns when to come back. */
static int64_t take_turn(void) {
  int64_t chores_due_ns = do_chores(xa_monotonic_ns());
  int64_t tend_due_ns = tend();
  xa_log_relay_flush();
  int64_t watch_due_ns = xa_last_thread_watch(xa_monotonic_ns());
  return XA_MIN(XA_MIN(chores_due_ns, tend_due_ns), watch_due_ns);
}

static void run(void) {
  xa_worker_sleep(&xa_governor, quiet_until_ns);
  while (!xa_worker_is_stopping(&xa_governor)) xa_worker_sleep(&xa_governor, take_turn());
}

void xa_governor_prepare(int64_t (*chores)(int64_t monotonic_ns)) {
  do_chores = chores;
}

void xa_runtime_wake_governor(void) {
  xa_worker_wake(&xa_governor);
}

void xa_governor_before_fork(void) {
  fork_holds_tending = xa_lock_within(&tending, XA_SECOND);
}

void xa_governor_after_fork_in_parent(void) {
  if (fork_holds_tending) pthread_mutex_unlock(&tending);
}

void xa_governor_after_fork_in_child(void) {
  xa_governor_after_fork_in_parent();
  pthread_mutex_init(&tending, NULL);
  xa_worker_forget(&xa_governor);
  xa_last_thread_after_fork_in_child();
  quiet_until_ns = xa_monotonic_ns() + QUIET_AFTER_FORK;
}
