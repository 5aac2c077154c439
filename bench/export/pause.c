/* Whether an export holds up the host. Fills a call tree with 131,071 stacks and flushes it, while
 * a second thread makes timed calls and allocates. Then watches that thread for as long again
 * without an export, which shows how much of a gap is the machine's doing. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <xray_agent.h>

#include "base/clock.h"
#include "base/macros.h"

#define FRAME __attribute__((noinline, disable_tail_calls))

enum { DEPTH = 16 };

struct watch {
  atomic_bool has_begun, must_end;
  int64_t longest_gap_ns, cpu_ns;
  long sleeps;
};

/* Written after the calls, or the compiler would turn the last one into a loop. */
static volatile unsigned long visits;

static void right(int depth);

FRAME static void left(int depth) {
  if (depth == 0) return;
  left(depth - 1);
  right(depth - 1);
  visits += 1;
}

FRAME static void right(int depth) {
  if (depth == 0) return;
  left(depth - 1);
  right(depth - 1);
  visits += 2;
}

FRAME static void serve(void) {
  void *volatile block = malloc(256);
  free(block);
}

static long sleeps_so_far(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

static void *keep_serving(void *argument) {
  struct watch *watch = argument;
  for (int i = 0; i < 100000; i++) serve();
  long sleeps = sleeps_so_far();
  atomic_store(&watch->has_begun, true);
  for (int64_t last = xa_monotonic_ns(); !atomic_load(&watch->must_end);) {
    serve();
    int64_t now = xa_monotonic_ns();
    watch->longest_gap_ns = XA_MAX(watch->longest_gap_ns, now - last);
    last = now;
  }
  watch->cpu_ns = xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  watch->sleeps = sleeps_so_far() - sleeps;
  return NULL;
}

static int64_t flush_ns;

static void flush(void) {
  int64_t start = xa_monotonic_ns();
  if (xray_agent_flush() != 0) exit(1);
  flush_ns = xa_monotonic_ns() - start;
}

static void spin(void) {
  for (int64_t end = xa_monotonic_ns() + flush_ns; xa_monotonic_ns() < end;) continue;
}

static int64_t cpu_of_other_threads_ns(void) {
  return xa_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void watch_during(const char *name, void (*action)(void)) {
  struct watch watch = {0};
  pthread_t thread;
  int64_t cpu_ns = -cpu_of_other_threads_ns();
  if (pthread_create(&thread, NULL, keep_serving, &watch) != 0) exit(1);
  while (!atomic_load(&watch.has_begun)) sched_yield();
  action();
  atomic_store(&watch.must_end, true);
  pthread_join(thread, NULL);
  cpu_ns += cpu_of_other_threads_ns() - watch.cpu_ns;
  printf("%s_agent_cpu_ns=%" PRId64 " ", name, XA_MAX(cpu_ns, 0));
  printf("%s_gap_ns=%" PRId64 " %s_sleeps=%ld\n", name, watch.longest_gap_ns, name, watch.sleeps);
}

int main(void) {
  left(DEPTH);
  watch_during("export", flush);
  watch_during("control", spin);
  return 0;
}
