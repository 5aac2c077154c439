#include "agent/threads/next.h"

#include <dlfcn.h>
#include <errno.h>

#include "agent/guard.h"

void *xa_next(_Atomic(void *) *cache, const char *name) {
  /* Relaxed: every thread would find the same address. */
  void *next = atomic_load_explicit(cache, memory_order_relaxed);
  if (XA_LIKELY(next)) return next;
  int saved_errno = errno;
  xa_guard_enter();
  next = dlsym(RTLD_NEXT, name);
  /* When only a library needs the agent, libc comes before it. */
  if (!next) next = dlsym(RTLD_DEFAULT, name);
  xa_guard_leave();
  errno = saved_errno;
  atomic_store_explicit(cache, next, memory_order_relaxed);
  return next;
}
