/* QEMU 7.2's user mode aborts when a forked child starts a thread, if the parent had a thread newer
 * than the one that forked. Programs run under it in cross builds and in containers for another
 * CPU. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

/* It offers no vDSO, and denies knowing seccomp. */
static inline bool xa_emulator_mishandles_fork(void) {
  return getauxval(AT_SYSINFO_EHDR) == 0 && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) < 0 &&
         errno == EINVAL;
}
