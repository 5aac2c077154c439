#include "agent/runtime/crew/log_relay.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lock.h"
#include "agent/services.h"
#include "agent/threads/lifecycle.h"
#include "base/log.h"

static struct stat first_stderr;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char queue[32 * 1024];
static size_t queued;
static _Atomic uint32_t losses;

/* A host that closes descriptor 2 may get it back for a file of its data. */
static bool stderr_is_unchanged(void) {
  struct stat now;
  return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
         now.st_ino == first_stderr.st_ino;
}

/* A full pipe would block us, and one without a reader would raise SIGPIPE. */
static void write_if_ready(const char *line, size_t size) {
  struct pollfd file = {.fd = STDERR_FILENO, .events = POLLOUT};
  if (!stderr_is_unchanged() || poll(&file, 1, 0) < 0 || (file.revents & ~POLLOUT) != 0) return;
  if (file.revents == POLLOUT) {
    xa_log_to_stderr(line, size);
  } else {
    atomic_fetch_add(&losses, 1);
  }
}

/* A host thread must not be cancelled in our code, with our locks held. */
static void write_line(const char *line, size_t size) {
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  write_if_ready(line, size);
  pthread_setcancelstate(cancel_state, NULL);
}

static void enqueue(const char *line, size_t size) {
  pthread_mutex_lock(&lock);
  if (size <= sizeof queue - queued) {
    memcpy(queue + queued, line, size);
    queued += size;
  } else {
    atomic_fetch_add(&losses, 1);
  }
  pthread_mutex_unlock(&lock);
  xa_runtime_wake_governor();
}

static void relay(const char *line, size_t size) {
  if (xa_threads_is_agent()) {
    enqueue(line, size);
  } else {
    write_line(line, size);
  }
}

void xa_log_relay_start(void) {
  fstat(STDERR_FILENO, &first_stderr);
  xa_log_set_sink(relay);
}

void xa_log_relay_flush(void) {
  if (!xa_lock_within(&lock, 50 * XA_MILLISECOND)) return;
  for (size_t at = 0; at < queued;) {
    const char *newline = memchr(queue + at, '\n', queued - at);
    size_t size = (size_t)(newline + 1 - (queue + at));
    write_line(queue + at, size);
    at += size;
  }
  queued = 0;
  pthread_mutex_unlock(&lock);
}

uint32_t xa_log_relay_take_losses(void) {
  return atomic_exchange(&losses, 0);
}

void xa_log_relay_after_fork_in_child(void) {
  pthread_mutex_init(&lock, NULL);
  queued = 0;
  atomic_store(&losses, 0);
}
