#include "agent/calls/record/bounds.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/threads/next.h"

enum {
  DESCRIPTOR_SIZE = 4096, /* glibc keeps less than this above a thread's descriptor. */
  GUESSED_STACK = 8 << 20,
  MAIN_STACK_GAP = 128 << 20, /* The kernel maps nothing this near to the main thread's stack. */
};

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier): glibc's name. */

static void note_signal_stack(struct xa_recorder *self, const stack_t *stack) {
  self->signal_stack_size = 0;
  atomic_signal_fence(memory_order_seq_cst);
  self->signal_stack = (uintptr_t)stack->ss_sp;
  atomic_signal_fence(memory_order_seq_cst);
  self->signal_stack_size = stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size;
}

XA_DECLARE_NEXT(sigaltstack)

/* A signal stack may lie inside the thread's own, above the calls that it interrupts. They would
 * look abandoned if we did not know. */
XA_WRAPPER int sigaltstack(const stack_t *stack, stack_t *old_stack) {
  stack_t wanted = stack ? *stack : (stack_t){0};
  int result = XA_NEXT(sigaltstack)(stack, old_stack);
  if (result == 0 && stack && xa_this_recorder) note_signal_stack(xa_this_recorder, &wanted);
  return result;
}

/* A thread that is met late may have one already. */
static void ask_for_signal_stack(struct xa_recorder *self) {
  stack_t stack;
  if (syscall(SYS_sigaltstack, NULL, &stack) == 0) note_signal_stack(self, &stack);
}

static size_t main_stack_size(void) {
  struct rlimit limit = {.rlim_cur = GUESSED_STACK};
  getrlimit(RLIMIT_STACK, &limit);
  return (size_t)XA_MIN(limit.rlim_cur, MAIN_STACK_GAP / 2);
}

static void set_stack(struct xa_recorder *self, uintptr_t high, size_t size) {
  self->stack_high = high;
  self->stack_low = high - XA_MIN(size, high);
}

/* `stack_high` is the address of a word that never changes, and so can witness the sentinel. A
 * witness is read only on a stack whose bounds are certain: any other may be unmapped. */
bool xa_bounds_find(struct xa_recorder *self) {
  size_t size = xa_thread_stack_size();
  if (size > DESCRIPTOR_SIZE) {
    set_stack(self, (uintptr_t)pthread_self(), size - DESCRIPTOR_SIZE);
    return true;
  }
  ask_for_signal_stack(self);
  if (gettid() == getpid()) {
    set_stack(self, (uintptr_t)__libc_stack_end, main_stack_size());
    return true;
  }
  set_stack(self, (uintptr_t)pthread_self(), GUESSED_STACK);
  self->ordinary_flags |= XA_CALL_CAREFUL | XA_CALL_ON_GUESSED_STACK;
  return false;
}

void xa_bounds_copy(struct xa_recorder *self, const struct xa_recorder *from) {
  self->stack_low = from->stack_low;
  self->stack_high = from->stack_high;
  self->signal_stack = from->signal_stack;
  self->signal_stack_size = from->signal_stack_size;
  self->ordinary_flags = from->ordinary_flags;
}
