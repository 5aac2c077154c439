#include "agent/runtime/crew/fragile_fork.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "agent/threads/lifecycle.h"
#include "base/macros.h"

XA_EXPORT void __tsan_init(void) __attribute__((weak));
XA_EXPORT void __lsan_do_leak_check(void) __attribute__((weak));

/* Its user mode offers no vDSO, and denies knowing seccomp. */
static bool is_qemu_7(void) {
  return getauxval(AT_SYSINFO_EHDR) == 0 && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) < 0 &&
         errno == EINVAL;
}

xa_fork_condition *xa_fragile_fork_condition(void) {
  /* ThreadSanitizer ends the child. LeakSanitizer complains of each thread that it lacks. */
  if (__tsan_init || __lsan_do_leak_check) return xa_threads_caller_is_alone;
  /* QEMU would give the new thread the number of one that it still remembers, and abort. */
  return is_qemu_7() ? xa_threads_caller_is_newest : NULL;
}
