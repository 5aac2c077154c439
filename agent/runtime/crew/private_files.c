#include "agent/runtime/crew/private_files.h"

#include <limits.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/runtime/crew/worker.h"
#include "agent/services.h"
#include "base/clock.h"
#include "base/log.h"

/* The kernel's default ceiling, where the limit is higher or unknown. */
enum { MOST_DESCRIPTORS = 1 << 20 };

/* For kernels before 5.9. The copies must be closed, or they would hold the host's pipes open. */
static bool unshare_and_close_each(void) {
  if (unshare(CLONE_FILES) != 0) return false;
  struct rlimit limit = {.rlim_cur = MOST_DESCRIPTORS};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (int file = 0; file < (int)XA_MIN(limit.rlim_cur, MOST_DESCRIPTORS); file++) close(file);
  return true;
}

void xa_private_files_enter(void) {
  if (close_range(0, UINT_MAX, CLOSE_RANGE_UNSHARE) != 0 && !unshare_and_close_each()) {
    xa_log(XA_LOG_DEBUG, "sharing the program's descriptor table: %m");
    return;
  }
  /* A library that prints must not print into a socket. These need no file system. */
  for (int file = 0; file <= STDERR_FILENO; file++) epoll_create1(0);
}

static void run_errand(void);

static struct xa_worker errand_worker = {.name = "xray-errand", .run = run_errand};
static void (*errand)(void *);
static void *errand_argument;

static void run_errand(void) {
  xa_private_files_enter();
  errand(errand_argument);
  xa_worker_stop(&errand_worker);
}

/* A thread for the purpose, as the exporter's may be busy for a long time. */
bool xa_runtime_with_private_files(void (*work)(void *), void *argument) {
  xa_worker_forget(&errand_worker); /* A fork may have cut the last errand short. */
  errand = work;
  errand_argument = argument;
  return xa_worker_start(&errand_worker) == 0 && xa_worker_await_gone(&errand_worker, XA_NEVER);
}
