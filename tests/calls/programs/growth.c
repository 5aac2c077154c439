/* More threads and stacks than the agent has room for. */
#include <stdatomic.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/support/programs/stage.h"

static void leaf(void) {
  BODY();
}

static void *short_thread(void *unused) {
  leaf();
  return unused;
}

static void new_code(void) {
  leaf();
}

static void *new_thread(void *unused) {
  new_code();
  return unused;
}

static void short_threads(void) {
  enum { BATCH = 100, STACK = 128 * 1024 };
  pthread_attr_t small;
  CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, STACK) == 0);
  for (long i = times() / BATCH; i > 0; i--) {
    pthread_t threads[BATCH];
    for (int j = 0; j < BATCH; j++) {
      CHECK(pthread_create(&threads[j], &small, short_thread, NULL) == 0);
    }
    for (int j = 0; j < BATCH; j++) join(threads[j]);
  }
  CHECK(xray_agent_flush() == 0);
  join(spawn(new_thread, NULL));
}

static void right(long depth);

static void left(long depth) {
  BODY();
  if (depth <= 1) return;
  left(depth - 1);
  right(depth - 1);
}

static void right(long depth) {
  BODY();
  if (depth <= 1) return;
  right(depth - 1);
  left(depth - 1);
}

/* Each call has a stack of its own: 2 to the power of TIMES, less 1. */
static void flood(void) {
  int64_t start = now_ns();
  left(times());
  report("flood_inside", now_ns() - start);
}

static void distinct_stacks(void) {
  int64_t start = now_ns();
  flood();
  report("flood_outside", now_ns() - start);
  CHECK(xray_agent_flush() == 0);
  new_code();
}

static atomic_int parked;

static void *flood_and_block(void *unused) {
  left(times());
  parked++;
  for (;;) pause();
  return unused;
}

static void blocked_hoarders(void) {
  for (int i = 1; i <= 8; i++) {
    spawn(flood_and_block, NULL);
    WAIT_UNTIL(parked == i);
  }
  CHECK(xray_agent_flush() == 0);
  join(spawn(new_thread, NULL));
}

SCENES(SCENE(short_threads), SCENE(distinct_stacks), SCENE(blocked_hoarders))
