#include "agent/threads/next.h"

#include <dlfcn.h>
#include <errno.h>

#include "agent/guard.h"

static void *look_up(void *scope, const char *name) {
  int saved_errno = errno;
  xa_guard_enter();
  void *symbol = dlsym(scope, name);
  /* NOLINTNEXTLINE(bugprone-unused-return-value): a success is what discards the error. */
  if (!symbol) dlsym(RTLD_DEFAULT, "malloc");
  xa_guard_leave();
  errno = saved_errno;
  return symbol;
}

void *xa_next_symbol(const char *name) {
  return look_up(RTLD_NEXT, name);
}

void *xa_global_symbol(const char *name) {
  return look_up(RTLD_DEFAULT, name);
}

void *xa_program_symbol(const char *name) {
  xa_guard_enter();
  void *program = dlopen(NULL, RTLD_LAZY); /* It is never unloaded, so it need not be closed. */
  xa_guard_leave();
  return program ? look_up(program, name) : NULL;
}

void *xa_wrapped_symbol(const char *name) {
  void *symbol = xa_next_symbol(name);
  /* When only a library needs the agent, libc comes before it. */
  if (!symbol) symbol = xa_global_symbol(name);
  return symbol;
}

void *xa_next(_Atomic(void *) *cache, const char *name) {
  /* Relaxed: every thread would find the same address. */
  void *next = atomic_load_explicit(cache, memory_order_relaxed);
  if (XA_LIKELY(next)) return next;
  next = xa_wrapped_symbol(name);
  atomic_store_explicit(cache, next, memory_order_relaxed);
  return next;
}
