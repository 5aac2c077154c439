#include "agent/heap/live.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>

#include "base/memory.h"

enum { DEFAULT_SHARE = 8 << 20, SMALL_TABLE = 64 << 10, WRITERS = 3, STEADY_BLOCKS = 100 };

static uintptr_t address_of(uint32_t number) {
  return 0x10000 + (uintptr_t)number * 48;
}

/* All fields are equal, so a torn record shows. */
static bool add(struct xa_live *live, uint32_t number) {
  struct xa_live_block block = {{.bytes = number, .count = number}, number, number};
  return xa_live_add(live, address_of(number), block);
}

static bool erase(struct xa_live *live, uint32_t number) {
  struct xa_live_claim claim = xa_live_detach(live, address_of(number));
  return claim.key && xa_live_erase(live, claim) == number;
}

struct census {
  size_t blocks, steady, torn;
};

static void count_block(void *context, const struct xa_live_block *block) {
  struct census *census = context;
  census->blocks++;
  census->steady += block->stack < STEADY_BLOCKS;
  census->torn += block->weight.bytes != block->stack || block->weight.count != block->stack ||
                  block->birth != block->stack;
}

static struct census take_census(const struct xa_live *live) {
  struct census census = {0};
  xa_live_visit(live, count_block, &census);
  cr_assert_eq(census.torn, 0);
  return census;
}

Test(live, holds_100000_blocks_at_the_default_limit) {
  struct xa_live *live = xa_live_new(DEFAULT_SHARE);
  for (uint32_t i = 0; i < 100000; i++) add(live, i);
  cr_assert_eq(take_census(live).blocks, 100000);
}

Test(live, a_full_table_refuses_and_recovers) {
  struct xa_live *live = xa_live_new(SMALL_TABLE);
  size_t fixed = xa_memory_used();
  for (uint32_t first = 0; first < 30000; first += 10000) {
    size_t held = 0;
    for (uint32_t i = first; i < first + 10000; i++) held += add(live, i);
    cr_assert(held > 1000 && held < 10000, "held %zu", held);
    cr_assert_eq(take_census(live).blocks, held);
    for (uint32_t i = first; i < first + 10000; i++) held -= erase(live, i);
    cr_assert_eq(held, 0);
    cr_assert_eq(take_census(live).blocks, 0);
  }
  cr_assert_leq(xa_memory_used() - fixed, SMALL_TABLE);
}

Test(live, a_detached_block_still_counts_and_its_address_can_be_reused) {
  struct xa_live *live = xa_live_new(SMALL_TABLE);
  add(live, 1);
  xa_live_reattach(xa_live_detach(live, address_of(1)));
  struct xa_live_claim moving = xa_live_detach(live, address_of(1));
  cr_assert_eq(take_census(live).blocks, 1);
  add(live, 1);
  xa_live_erase(live, moving);
  cr_assert(erase(live, 1));
  cr_assert_eq(take_census(live).blocks, 0);
}

static struct xa_live *shared;
static _Atomic uint32_t writers_started, writers_done, failures;

static void *churn(void *unused) {
  uint32_t first = (atomic_fetch_add(&writers_started, 1) + 1) * 100000;
  for (uint32_t i = first; i < first + 30000; i++) {
    if (!add(shared, i) || !erase(shared, i)) atomic_fetch_add(&failures, 1);
  }
  atomic_fetch_add(&writers_done, 1);
  return unused;
}

Test(live, snapshots_amid_churn_are_whole) {
  shared = xa_live_new(SMALL_TABLE);
  for (uint32_t i = 0; i < STEADY_BLOCKS; i++) add(shared, i);
  pthread_t writers[WRITERS];
  for (int i = 0; i < WRITERS; i++) pthread_create(&writers[i], NULL, churn, NULL);
  do {
    cr_assert_eq(take_census(shared).steady, STEADY_BLOCKS);
    sched_yield();
  } while (atomic_load(&writers_done) < WRITERS);
  for (int i = 0; i < WRITERS; i++) pthread_join(writers[i], NULL);
  cr_assert_eq(atomic_load(&failures), 0);
  cr_assert_eq(take_census(shared).blocks, STEADY_BLOCKS);
}
