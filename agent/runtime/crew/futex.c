#include "agent/runtime/crew/futex.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

/* Fits a 32-bit time_t. */
#define LONGEST_SLEEP (86400 * XA_SECOND)

void xa_futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline_ns) {
  int64_t left = deadline_ns - xa_monotonic_ns();
  if (left <= 0) return;
  struct timespec timeout = xa_timespec(XA_MIN(left, LONGEST_SLEEP));
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &timeout);
}

void xa_futex_sleep(int64_t duration_ns) {
  _Atomic uint32_t unchanging = 0;
  xa_futex_wait(&unchanging, 0, xa_monotonic_ns() + duration_ns);
}

void xa_futex_wake(_Atomic uint32_t *word) {
  int saved_errno = errno;
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
  errno = saved_errno;
}
