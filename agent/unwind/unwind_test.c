#include "agent/unwind/unwind.h"

#include <alloca.h>
#include <criterion/criterion.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/macros.h"

enum { CAPACITY = 128, TRAP_FLAG = 0x100 };

#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

struct stack {
  xa_frame frames[CAPACITY];
  struct xa_unwound unwound;
};

static uintptr_t address_of(xa_frame frame) {
  const struct xa_module *module = xa_frame_module(frame);
  return (module ? module->start : 0) + (frame & XA_FRAME_OFFSET_MASK);
}

XA_NOINLINE static void take(struct stack *stack, size_t capacity) {
  stack->unwound = xa_unwind_from(__builtin_return_address(0), stack->frames, capacity);
}

/* The second walk of each pair comes from the cache. */
XA_NOINLINE static void expect_same_as_backtrace(void) {
  void *expected[CAPACITY];
  size_t count = (size_t)backtrace(expected, CAPACITY);
  size_t first = 0;
  while (first < count && expected[first] != __builtin_return_address(0)) first++;
  for (int round = 0; round < 2; round++) {
    struct stack stack;
    stack.unwound = xa_unwind_from(__builtin_return_address(0), stack.frames, CAPACITY);
    cr_assert_not(stack.unwound.truncated);
    cr_assert_eq(stack.unwound.count, count - first);
    for (size_t i = 0; i < stack.unwound.count; i++) {
      /* Only an interrupted frame is not stepped back into its call. */
      cr_assert_leq((uintptr_t)expected[first + i] - address_of(stack.frames[i]), 1, "frame %zu",
                    i);
    }
  }
}

Test(unwind, plain_frames) {
  expect_same_as_backtrace();
}

static int compare_and_unwind(const void *left, const void *right) {
  expect_same_as_backtrace();
  return *(const int *)left - *(const int *)right;
}

Test(unwind, through_libc) {
  int numbers[] = {5, 3, 8, 1, 9, 2, 7};
  qsort(numbers, XA_LENGTH(numbers), sizeof *numbers, compare_and_unwind);
}

XA_NOINLINE static void awkward_frames(size_t depth) {
  alignas(256) char aligned[70000];
  char *dynamic = alloca(depth * 100 + 1);
  __asm__ volatile("" ::"r"(aligned), "r"(dynamic) : "memory");
  if (depth > 0) awkward_frames(depth - 1);
  expect_same_as_backtrace();
  KEEP_FRAME();
}

Test(unwind, large_realigned_and_dynamic_frames) {
  awkward_frames(4);
}

static void unwind_in_handler(int signal) {
  (void)signal;
  expect_same_as_backtrace();
  KEEP_FRAME();
}

Test(unwind, out_of_a_handler_on_another_stack) {
  static char alternate[256 * 1024];
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = unwind_in_handler, .sa_flags = SA_ONSTACK},
            NULL);
  raise(SIGUSR1);
}

static void *unwind_in_thread(void *unused) {
  for (int i = 0; i < 200; i++) awkward_frames(2);
  return unused;
}

Test(unwind, threads_share_the_cache) {
  pthread_t threads[4];
  for (size_t i = 0; i < XA_LENGTH(threads); i++) {
    cr_assert_eq(pthread_create(&threads[i], NULL, unwind_in_thread, NULL), 0);
  }
  for (size_t i = 0; i < XA_LENGTH(threads); i++) pthread_join(threads[i], NULL);
}

Test(unwind, says_when_the_frames_do_not_fit) {
  struct stack stack;
  take(&stack, CAPACITY);
  size_t depth = stack.unwound.count;
  for (size_t capacity = 0; capacity <= depth; capacity++) {
    take(&stack, capacity);
    cr_expect_eq(stack.unwound.count, capacity);
    cr_expect_eq(stack.unwound.truncated, capacity < depth);
  }
}

Test(unwind, a_caller_that_is_not_on_the_stack_stands_alone) {
  xa_frame frames[4];
  struct xa_unwound unwound = xa_unwind_from((void *)0x1234, frames, XA_LENGTH(frames));
  cr_expect(unwound.truncated);
  cr_expect_eq(unwound.count, 1);
  cr_expect_eq(frames[0], 0x1233);
}

static size_t steps, incomplete_steps;
static xa_frame outermost;

static void check_step(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  xa_frame frames[CAPACITY];
  struct xa_unwound unwound = xa_unwind_signal(context, frames, CAPACITY);
  steps++;
  incomplete_steps += unwound.truncated || frames[unwound.count - 1] != outermost;
}

static void begin_stepping(int signal, siginfo_t *info, void *context) {
  (void)info;
  greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
  *flags = signal == SIGUSR1 ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

/* Prologues, epilogues, the PLT, the vdso and hand-written assembly, one instruction at a time. */
Test(unwind, from_every_instruction) {
  struct stack stack;
  take(&stack, CAPACITY);
  outermost = stack.frames[stack.unwound.count - 1];
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = check_step, .sa_flags = SA_SIGINFO}, NULL);
  struct sigaction toggle = {.sa_sigaction = begin_stepping, .sa_flags = SA_SIGINFO};
  sigaction(SIGUSR1, &toggle, NULL);
  sigaction(SIGUSR2, &toggle, NULL);
  char text[64];
  struct timespec now;
  for (int stepping = 0; stepping < 2; stepping++) { /* The first round binds the PLT. */
    if (stepping) raise(SIGUSR1);
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(text, sizeof text, "%s %f", "pi", strtod("3.14159", NULL));
    raise(SIGUSR2);
  }
  cr_expect_gt(steps, 1000);
  cr_expect_eq(incomplete_steps, 0, "%zu of %zu", incomplete_steps, steps);
}

static uint64_t next_random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  return *state >> 24;
}

/* Real code addresses, but registers and a stack full of pointers to guard pages and to itself. */
Test(unwind, wild_frames_never_fault) {
  size_t page = (size_t)getpagesize();
  char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cr_assert_eq(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
  const struct xa_module *libc = xa_module_at((uintptr_t)getpagesize);
  uint64_t seed = 1;
  uintptr_t *words = (uintptr_t *)(pages + page);
  for (size_t i = 0; i < page / sizeof *words; i++) {
    uint64_t random = next_random(&seed);
    words[i] = i % 3 ? libc->start + random % (libc->end - libc->start)
                     : (uintptr_t)pages + random % (3 * page);
  }
  size_t truncated = 0;
  for (int round = 0; round < 20000; round++) {
    ucontext_t context;
    greg_t *registers = context.uc_mcontext.gregs;
    for (int i = 0; i < NGREG; i++) {
      registers[i] = (greg_t)pages + (greg_t)(next_random(&seed) % (3 * page));
    }
    registers[REG_RIP] =
        (greg_t)libc->start + (greg_t)(next_random(&seed) % (libc->end - libc->start));
    xa_frame frames[CAPACITY];
    errno = EDOM;
    truncated += xa_unwind_signal(&context, frames, CAPACITY).truncated;
    if (errno != EDOM) cr_assert_fail("errno changed");
  }
  cr_expect_gt(truncated, 19000);
}

static struct stack on_fiber;

static void unwind_on_fiber(void) {
  take(&on_fiber, CAPACITY);
  KEEP_FRAME();
}

Test(unwind, needs_under_2_kib_of_stack) {
  static char memory[16384];
  unwind_on_fiber(); /* Binds the PLT, which takes more. */
  memset(memory, 0x5a, sizeof memory);
  ucontext_t back, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = memory, .ss_size = sizeof memory};
  fiber.uc_link = &back;
  makecontext(&fiber, unwind_on_fiber, 0);
  swapcontext(&back, &fiber);
  cr_expect_geq(on_fiber.unwound.count, 1);
  size_t untouched = 0;
  while (memory[untouched] == 0x5a) untouched++;
  cr_expect_lt(sizeof memory - untouched, 2048, "%zu bytes", sizeof memory - untouched);
}
