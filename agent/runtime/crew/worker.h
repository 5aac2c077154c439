/* One of the agent's threads. It has every signal blocked, is inside the guard for life, and can be
 * stopped and started again. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Fill in the first two fields. */
struct xa_worker {
  const char *name;
  void (*run)(void); /* Returns once xa_worker_is_stopping(). */

  _Atomic uint32_t state;
  _Atomic uint32_t woken;
  _Atomic pid_t id; /* 0 until it runs. */
};

/* Once, before any worker starts. */
void xa_workers_prepare(void);

/* Returns 0 or an errno value. A worker that runs, or has not stopped yet, just carries on. */
int xa_worker_start(struct xa_worker *worker);
bool xa_worker_is_running(const struct xa_worker *worker);

void xa_worker_stop(struct xa_worker *worker);
bool xa_worker_is_stopping(const struct xa_worker *worker);

/* Waits until the kernel no longer counts the thread, which is later than pthread_join returns. */
bool xa_worker_await_gone(struct xa_worker *worker, int64_t deadline_ns);

/* On the worker: sleeps until the monotonic deadline, or not at all if it was woken meanwhile. */
void xa_worker_sleep(struct xa_worker *worker, int64_t deadline_ns);

/* Context: any. No lock, no malloc, errno kept. */
void xa_worker_wake(struct xa_worker *worker);

/* On a worker: the CPU time that all workers have used since the last call. */
int64_t xa_workers_take_cpu_ns(void);

/* For a worker whose thread does not exist, whatever its state says: as after fork. */
void xa_worker_forget(struct xa_worker *worker);
void xa_workers_after_fork_in_child(void);
