#include "agent/unwind/peek.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  PAGE = 4096, /* Every larger page size is a multiple. */
  KERNEL_SIGSET_SIZE = 8,
  FIRST_FRAME_SIZE = 64,
  /* A stack pointer further than this below the known part is taken for another stack's. */
  LONGEST_EXTENSION = 8 << 20,
};

extern void *loader_stack_end __asm__("__libc_stack_end");

/* Each value is true by itself, so a signal handler may interrupt an update and make its own. */
static XA_THREAD_LOCAL struct {
  uintptr_t top;
  uintptr_t low;   /* All from here to `top` has been found readable. */
  uintptr_t floor; /* Not 0 once the guard page has been met: nothing below is this stack. */
} own_stack;

static uintptr_t page_of(uintptr_t address) {
  return address & ~(uintptr_t)(PAGE - 1);
}

/* The kernel copies the mask before it rejects `how`, so nothing changes either way. Unlike
 * process_vm_readv, this call passes every seccomp filter that allows threads, and QEMU. */
static bool is_readable(uintptr_t page) {
  if (page == 0) return false;
  int saved_errno = errno;
  bool readable =
      syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_SIZE) != 0 && errno == EINVAL;
  errno = saved_errno;
  return readable;
}

/* glibc keeps a thread's descriptor at the top of its stack, except for the first thread. */
static void find_own_stack(void) {
  bool is_first = syscall(SYS_gettid) == getpid();
  uintptr_t top = page_of(is_first ? (uintptr_t)loader_stack_end : (uintptr_t)pthread_self());
  own_stack.low = top;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  own_stack.top = top + PAGE;
}

static void extend_own_stack(uintptr_t sp) {
  if (sp < own_stack.floor || own_stack.low - sp > LONGEST_EXTENSION) return;
  for (uintptr_t low = own_stack.low; low > sp; low -= PAGE) {
    if (!is_readable(low - PAGE)) {
      own_stack.floor = low;
      return;
    }
    own_stack.low = low - PAGE;
  }
}

struct xa_peeker xa_peeker_for_stack(uintptr_t sp) {
  if (XA_UNLIKELY(!own_stack.top)) find_own_stack();
  if (XA_UNLIKELY(sp < own_stack.low)) extend_own_stack(sp);
  if (sp < own_stack.low || sp >= own_stack.top) return (struct xa_peeker){0};
  return (struct xa_peeker){.start = page_of(sp), .size = own_stack.top - page_of(sp)};
}

bool xa_peeker_probe(struct xa_peeker *peeker, uintptr_t address, size_t size) {
  uintptr_t first = page_of(address);
  uintptr_t last = page_of(address + size - 1);
  if (!is_readable(first) || (last != first && !is_readable(last))) return false;
  uintptr_t end = peeker->start + peeker->size;
  if (first <= end && last + PAGE >= peeker->start) {
    peeker->start = XA_MIN(peeker->start, first);
    peeker->size = XA_MAX(end, last + PAGE) - peeker->start;
  } else {
    *peeker = (struct xa_peeker){.start = first, .size = last + PAGE - first};
  }
  return true;
}

bool xa_is_process_stack_top(uintptr_t sp) {
  return sp - ((uintptr_t)loader_stack_end - FIRST_FRAME_SIZE) <= (uintptr_t)2 * FIRST_FRAME_SIZE;
}
