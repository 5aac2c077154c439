/* Allocates from frames of many shapes. */
#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, disable_tail_calls))
#define USE(value) __asm__ volatile("" ::"r"(value) : "memory")

enum { FIBERS = 100, FIBER_STACK = 64 * 1024 };

void call_without_tables(void (*function)(void));

FRAME static void allocate(void) {
  void *block = malloc(1000);
  USE(block);
  free(block);
}

FRAME static void large(void) {
  char bytes[70000];
  USE(bytes);
  allocate();
}

FRAME static void realigned(void) {
  _Alignas(128) char bytes[128];
  USE(bytes);
  large();
}

FRAME static void dynamic(size_t size) {
  USE(alloca(size));
  realigned();
}

FRAME static double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double first = va_arg(list, double);
  dynamic((size_t)count);
  va_end(list);
  return first * count;
}

FRAME static void recurse(int depth) {
  if (depth > 0) recurse(depth - 1);
  if (depth == 0) allocate();
}

FRAME static void on_signal(int number) {
  (void)number;
  allocate();
}

FRAME static void signalling(void) {
  static char alternate[32 * 1024];
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
}

FRAME static void *on_smallest_stack(void *unused) {
  allocate();
  return unused;
}

static void run_thread(void *(*run)(void *), size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, NULL) != 0) abort();
  pthread_join(thread, NULL);
}

static ucontext_t scheduler, fibers[FIBERS];
static int current;

FRAME static void on_fiber(void) {
  for (;;) {
    allocate();
    swapcontext(&fibers[current], &scheduler);
  }
}

static void *run_each_fiber(void *unused) {
  for (current = 0; current < FIBERS; current++) swapcontext(&scheduler, &fibers[current]);
  return unused;
}

static void move_fibers_between_threads(void) {
  size_t guard = (size_t)getpagesize();
  for (int i = 0; i < FIBERS; i++) {
    char *pages =
        mmap(NULL, FIBER_STACK + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(pages + guard, FIBER_STACK, PROT_READ | PROT_WRITE) != 0) abort();
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = pages + guard, .ss_size = FIBER_STACK};
    makecontext(&fibers[i], on_fiber, 0);
  }
  run_each_fiber(NULL);
  for (int i = 0; i < 2; i++) run_thread(run_each_fiber, 1 << 20);
}

FRAME static void below_bare_code(void) {
  allocate();
}

FRAME static void below_generated_code(void) {
  allocate();
}

/* The function is position-independent, so a copy of it is as good as a JIT's output. */
static void call_through_a_copy(void (*function)(void)) {
  enum { SIZE = 64 };
  char *code =
      mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, (void *)call_without_tables, SIZE);
  __builtin___clear_cache(code, code + SIZE);
  ((void (*)(void (*)(void)))code)(function);
}

FRAME static void with_spoilt_return_address(void) {
  void *volatile *frame = __builtin_frame_address(0);
  void *link = frame[0];
  void *return_address = frame[1];
  frame[0] = frame[1] = (void *)0x1008;
  allocate();
  frame[0] = link;
  frame[1] = return_address;
}

static int compare(const void *left, const void *right) {
  allocate();
  return *(const int *)left - *(const int *)right;
}

/* On ARM32, libc is Thumb code, and much of it has no tables. */
FRAME static void through_libc(const char *text) {
  char *copy = strdup(text);
  USE(copy);
  free(copy);
  if (asprintf(&copy, "%s %d", text, 1) > 0) free(copy);
  FILE *file = fopen("/dev/null", "w");
  if (!file || fprintf(file, "%s %f", text, 1.5) < 0 || fclose(file) != 0) abort();
  int pair[] = {2, 1};
  qsort(pair, 2, sizeof *pair, compare);
}

int main(int argc, char **argv) {
  through_libc(argv[0]);
  volatile double result = variadic(argc, 2.5);
  (void)result;
  recurse(600 + argc);
  signalling();
  run_thread(on_smallest_stack, PTHREAD_STACK_MIN);
  move_fibers_between_threads();
  call_without_tables(below_bare_code);
  call_through_a_copy(below_generated_code);
  with_spoilt_return_address();
  return 0;
}
