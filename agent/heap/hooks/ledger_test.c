/* Random calls through the real hooks, checked against an exact ledger. */
#include <criterion/criterion.h>
#include <malloc.h>
#include <stdlib.h>

#include "agent/guard.h"
#include "agent/heap/hooks/reach.h"
#include "agent/heap/tracker.h"
#include "base/hash.h"

enum { SLOTS = 500, STEPS = 40000, STEPS_PER_CHECK = 500, SEED = 20240229 };

static struct {
  void *block;
  size_t size;
} slots[SLOTS];
static struct xa_stack_tally allocated;

static uint64_t below(uint64_t limit) {
  static uint64_t draws;
  return xa_hash_mix(SEED, draws++) % limit;
}

static size_t random_size(void) {
  if (below(20) == 0) return 0;
  if (below(20) == 0) return PTRDIFF_MAX; /* Fails. */
  return 1 + (size_t)below(below(50) ? 500 : 300000);
}

static void *allocate_somehow(size_t size) {
  void *block = NULL;
  switch (below(7)) {
    case 0:
      return calloc(1, size);
    case 1:
      return realloc(NULL, size);
    case 2:
      return aligned_alloc(32, size);
    case 3:
      return memalign(64, size);
    case 4:
      return valloc(size);
    case 5:
      return posix_memalign(&block, 128, size) == 0 ? block : NULL;
    default:
      return malloc(size);
  }
}

static void step(void) {
  size_t slot = below(SLOTS);
  size_t size = random_size();
  void *old = slots[slot].block;
  void *block = NULL;
  if (!old) {
    block = allocate_somehow(size);
  } else if (below(2)) {
    free(old);
  } else {
    block = below(2) ? realloc(old, size) : reallocarray(old, 1, size);
    if (!block && size != 0) return;
  }
  slots[slot].block = block;
  slots[slot].size = block ? size : 0;
  allocated.count += block != NULL;
  allocated.amount += slots[slot].size;
}

static void subtract_block(void *context, const struct xa_live_block *block) {
  struct xa_stack_tally *live = context;
  live->count -= block->weight.count;
  live->amount -= block->weight.bytes;
}

static void subtract_tally(void *context, const uint64_t *words, size_t word_count,
                           struct xa_stack_tally tally) {
  (void)context;
  (void)words;
  (void)word_count;
  allocated.count -= tally.count;
  allocated.amount -= tally.amount;
}

static void check_ledger(int step_number) {
  struct xa_stack_tally live = {0};
  for (size_t i = 0; i < SLOTS; i++) {
    live.count += slots[i].block != NULL;
    live.amount += slots[i].size;
  }
  xa_live_visit(xa_tracker.live, subtract_block, &live);
  xa_stacks_drain(xa_tracker.stacks, subtract_tally, NULL);
  cr_assert(live.count == 0 && live.amount == 0, "the live heap is off at step %d", step_number);
  cr_assert(allocated.count == 0 && allocated.amount == 0, "allocations are off at step %d",
            step_number);
}

Test(ledger, every_block_is_accounted_for_at_distance_one) {
  xa_guard_enter(); /* Criterion allocates too. */
  cr_assert(xa_heap_check_reach());
  cr_assert(xa_tracker_start(1, true, 1 << 20));
  for (int done = 0; done < STEPS; done += STEPS_PER_CHECK) {
    xa_guard_leave();
    for (int i = 0; i < STEPS_PER_CHECK; i++) step();
    xa_guard_enter();
    check_ledger(done);
  }
  for (size_t i = 0; i < SLOTS; i++) free(slots[i].block);
  memset(slots, 0, sizeof slots);
  check_ledger(STEPS);
}
