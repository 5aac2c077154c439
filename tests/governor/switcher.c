/* A test's program, with the agent inside it. It takes the governor's place, and switches states
 * and inline slots at random and without pause, while threads run the functions. */
#include <stdatomic.h>

#include "agent/calls/governor/slots.h"
#include "agent/guard.h"
#include "agent/sleds/loader.h"
#include "agent/sleds/patch.h"
#include "tests/support/programs/stage.h"

#define WHOLE static __attribute__((noinline))

enum { THREADS = 3, MOST_FUNCTIONS = 8 };

static atomic_bool is_over;
static _Atomic int64_t rounds;

WHOLE void leaf(void) {
  BODY();
}

WHOLE void tail_caller(void) {
  BODY();
  __attribute__((musttail)) return leaf();
}

WHOLE void loop_head(volatile int *turns) {
  while (--*turns > 0) continue;
}

WHOLE void inner(void) {
  volatile int turns = 3;
  loop_head(&turns);
  tail_caller();
  BODY();
}

WHOLE void outer(void) {
  inner();
  BODY();
}

static UNSEEN void *run(void *unused) {
  while (!is_over) {
    for (int i = 0; i < 100; i++) outer();
    rounds += 100;
    /* Leaves the cores to the switching, and makes threads stop anywhere. */
    if (rounds % 5000 == 0) sleep_ms(0);
  }
  return unused;
}

static UNSEEN void switch_at_random(void) {
  struct xa_watch watches[MOST_FUNCTIONS], *ranking[MOST_FUNCTIONS];
  size_t count = xa_functions_end() - 1;
  CHECK(count <= MOST_FUNCTIONS);
  xa_sleds_lock();
  for (uint32_t i = 0; i < count; i++) {
    watches[i] = (struct xa_watch){
        .function = i + 1, .is_timed = random() % 2, .calls = (double)(random() % 2)};
    ranking[i] = &watches[i];
    xa_patch_want(i + 1, watches[i].is_timed ? XA_TIMED : XA_COUNTED);
    if (random() % 4 == 0) xa_patch_want_inline(i + 1, XA_NO_SLOT);
    xa_patch_want_user(i + 1, random() % 8 == 0);
  }
  xa_sleds_commit();
  xa_slots_deal(ranking, count, 1, true);
  xa_sleds_unlock();
}

UNSEEN int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = spawn(run, NULL);
  xa_guard_enter();
  for (long i = times(); i > 0; i--) {
    int64_t before = rounds;
    switch_at_random();
    WAIT_UNTIL(rounds != before);
  }
  xa_guard_leave();
  is_over = true;
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  report("rounds", rounds);
  return 0;
}
