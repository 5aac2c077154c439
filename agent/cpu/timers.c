#include "agent/cpu/timers.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "agent/cpu/meter.h"
#include "agent/cpu/tally.h"
#include "agent/stacks/pool.h"
#include "base/memory.h"

/* The kernel looks at CPU timers on its tick. This asks for the very next, for short threads' sake.
 */
#define FIRST_EXPIRY_NS (100 * XA_MICROSECOND)

enum { SHARE_OF_MEMORY = 32 };

struct timer {
  xa_pool_link link;
  _Atomic uint32_t holders; /* Its thread and any visitors; 0 while it is free. */
  uint32_t id;
  atomic_bool blocked;
  bool exists; /* Whether the kernel gave us `handle`. */
  timer_t handle;
  struct xa_thread *thread;
  struct xa_cpu_meter meter;
};

static struct xa_pool pool;
static XA_THREAD_LOCAL _Atomic(struct timer *) own_timer;
static _Atomic pid_t process_id;
static atomic_bool paused, stopped;
static _Atomic uint32_t losses;

void xa_cpu_timers_start(void) {
  xa_pool_init(&pool, sizeof(struct timer), xa_memory_limit() / SHARE_OF_MEMORY);
  process_id = getpid();
}

bool xa_cpu_timers_are_in_this_process(void) {
  return getpid() == process_id;
}

static bool should_run(struct timer *timer) {
  return !timer->blocked && !paused && !stopped;
}

/* Two threads may be here for different reasons. Each looks again after its system call, so the
 * last call made is the right one. */
static void update(struct timer *timer) {
  if (!timer->exists) return;
  int saved_errno = errno;
  bool run;
  do {
    run = should_run(timer);
    struct itimerspec times = {
        .it_value = xa_timespec(run ? FIRST_EXPIRY_NS : 0),
        .it_interval = xa_timespec(run ? XA_CPU_PERIOD_NS : 0),
    };
    timer_settime(timer->handle, 0, &times, NULL);
  } while (run != should_run(timer));
  errno = saved_errno;
}

static void settle(struct timer *timer) {
  int saved_errno = errno;
  int64_t ns = xa_cpu_meter_take(&timer->meter);
  errno = saved_errno;
  if (!paused) xa_cpu_tally_unsampled(timer->thread, ns);
}

static void recycle(struct timer *timer) {
  xa_thread_release(timer->thread);
  xa_pool_give_back(&pool, timer->id);
}

static bool hold(struct timer *timer) {
  uint32_t holders = atomic_load(&timer->holders);
  while (holders > 0) {
    if (atomic_compare_exchange_weak(&timer->holders, &holders, holders + 1)) return true;
  }
  return false;
}

static void release(struct timer *timer) {
  if (atomic_fetch_sub(&timer->holders, 1) > 1) return;
  int saved_errno = errno;
  if (timer->exists) timer_delete(timer->handle);
  errno = saved_errno;
  recycle(timer);
}

static void visit_all(void (*visit)(struct timer *)) {
  for (uint32_t id = atomic_load(&pool.last_id); id > 0; id--) {
    struct timer *timer = xa_pool_item(&pool, id);
    if (!hold(timer)) continue;
    visit(timer);
    release(timer);
  }
}

static void create(struct timer *timer) {
  int saved_errno = errno;
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock); /* A name that other threads can use too. */
  xa_cpu_meter_start(&timer->meter, clock);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = XA_CPU_SIGNAL};
  event._sigev_un._tid = gettid();
  timer->exists = !stopped && timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer->handle) == 0;
  errno = saved_errno;
}

void xa_cpu_timers_add_thread(bool blocks_signal) {
  uint32_t id = xa_pool_take(&pool);
  if (!id) {
    losses++;
    return;
  }
  struct timer *timer = xa_pool_item(&pool, id);
  timer->id = id;
  timer->blocked = blocks_signal;
  timer->thread = xa_thread_hold();
  create(timer);
  if (!timer->exists && !stopped) losses++;
  timer->holders = 1; /* Publishes the fields above to visitors. */
  own_timer = timer;
  update(timer);
}

void xa_cpu_timers_remove_thread(void) {
  struct timer *timer = atomic_exchange(&own_timer, NULL);
  if (!timer || !xa_cpu_timers_are_in_this_process()) return;
  settle(timer);
  release(timer);
}

bool xa_cpu_timers_set_blocked(bool blocked) {
  struct timer *timer = own_timer;
  if (!timer || timer->blocked == blocked || !xa_cpu_timers_are_in_this_process()) return false;
  if (!blocked) settle(timer); /* The next sample must not be blamed for the blocked time. */
  timer->blocked = blocked;
  update(timer);
  return true;
}

void xa_cpu_timers_on_signal(const void *context) {
  struct timer *timer = own_timer;
  if (!timer || paused) return;
  int saved_errno = errno;
  xa_cpu_tally_sample(timer->thread, context, xa_cpu_meter_take(&timer->meter));
  errno = saved_errno;
}

void xa_cpu_timers_settle(void) {
  visit_all(settle);
}

void xa_cpu_timers_set_paused(bool pause) {
  visit_all(settle);
  paused = pause;
  visit_all(update);
}

void xa_cpu_timers_stop_for_good(void) {
  stopped = true;
  visit_all(update);
}

uint32_t xa_cpu_timers_take_losses(void) {
  return atomic_exchange(&losses, 0);
}

/* The kernel gives a child none of its parent's timers. */
bool xa_cpu_timers_after_fork_in_child(void) {
  process_id = getpid();
  losses = 0;
  for (uint32_t id = atomic_load(&pool.last_id); id > 0; id--) {
    struct timer *timer = xa_pool_item(&pool, id);
    if (timer->holders == 0) continue;
    timer->holders = 0;
    recycle(timer);
  }
  return atomic_exchange(&own_timer, NULL) != NULL;
}
