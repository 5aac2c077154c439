/* What one call costs. Each thread calls the leaves in turn, in batches, for SECONDS of its CPU
 * time. Gives the median and the best batch of the second half, when any profiler has settled.
 *
 *   calls SECONDS THREADS [floor | stranger]
 *
 * `floor` reads the time-stamp counter on both sides of each call. `stranger` has libc start a
 * thread behind the agent's back, which makes it count in stubs rather than inline. */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/calls/caller.h"
#include "bench/calls/leaves.h"

enum { BATCH = 50000, MOST_BATCHES = 1 << 16, MOST_THREADS = 16 };

struct runner {
  pthread_t thread;
  size_t batches;
  double call_ns[MOST_BATCHES];
};

static struct runner runners[MOST_THREADS];
static double seconds;
static bool is_floor;

static void call(leaf_function *leaf) {
  leaf(0);
}

static void call_between_clocks(leaf_function *leaf) {
  (void)__builtin_readcyclecounter();
  leaf(0);
  (void)__builtin_readcyclecounter();
}

__attribute__((always_inline)) static inline void run_batch(void (*step)(leaf_function *)) {
  size_t count = LEAF_COUNT;
  if (count == 1) {
    leaf_function *leaf = LEAVES[0];
    for (int i = 0; i < BATCH; i++) step(leaf);
    return;
  }
  for (size_t done = 0; done < BATCH; done += count) {
    for (size_t i = 0; i < count; i++) step(LEAVES[i]);
  }
}

/* Aligned, so that the loops lie the same way in every build. */
__attribute__((aligned(64))) static void run_batches(void *argument) {
  struct runner *self = argument;
  int64_t now = xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  int64_t end = now + (int64_t)(seconds * XA_SECOND);
  while (now < end && self->batches < MOST_BATCHES) {
    int64_t start = now;
    if (is_floor) {
      run_batch(call_between_clocks);
    } else {
      run_batch(call);
    }
    now = xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    self->call_ns[self->batches++] = (double)(now - start) / BATCH;
  }
}

static void *run(void *runner) {
  call_in_frame(run_batches, runner);
  return NULL;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double settled_median(struct runner *runner) {
  double *settled = runner->call_ns + (runner->batches / 2);
  size_t count = runner->batches - (runner->batches / 2);
  qsort(settled, count, sizeof *settled, ascending);
  return settled[count / 2];
}

static void ignore(union sigval value) {
  (void)value;
}

static bool start_stranger(void) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ignore};
  timer_t timer;
  return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
}

int main(int argc, char **argv) {
  long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  if (threads < 1 || threads > MOST_THREADS || BATCH % LEAF_COUNT != 0) {
    fputs("usage: calls SECONDS THREADS [floor | stranger]\n", stderr);
    return 2;
  }
  seconds = strtod(argv[1], NULL);
  is_floor = argc > 3 && strcmp(argv[3], "floor") == 0;
  if (argc > 3 && strcmp(argv[3], "stranger") == 0 && !start_stranger()) return 1;

  for (long i = 0; i < threads; i++) {
    if (pthread_create(&runners[i].thread, NULL, run, &runners[i]) != 0) return 1;
  }
  double call_ns = 0, best_ns = 0;
  size_t calls = 0;
  for (long i = 0; i < threads; i++) {
    pthread_join(runners[i].thread, NULL);
    call_ns += settled_median(&runners[i]) / (double)threads;
    best_ns += runners[i].call_ns[runners[i].batches / 2] / (double)threads; /* Now sorted. */
    calls += runners[i].batches * BATCH;
  }
  printf("call_ns=%.4f best_ns=%.4f calls=%zu sled=%d\n", call_ns, best_ns, calls, LAST_SLED_BYTE);
  return 0;
}
