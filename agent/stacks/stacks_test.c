#include "agent/stacks/stacks.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

enum { SMALL_TABLE = 256 * 1024, KEYS = 5000, WRITERS = 3, ROUNDS = 4 };

/* Key N has a length and words that follow from N, so the reader can check every word. */
static size_t make_key(uint64_t number, uint64_t *words) {
  size_t word_count = 1 + number % 40;
  for (size_t i = 0; i < word_count; i++) words[i] = number + (i << 32);
  return word_count;
}

static xa_stack_id hold_and_count(struct xa_stacks *stacks, uint64_t number) {
  uint64_t words[XA_STACK_MAX_WORDS];
  xa_stack_id id = xa_stacks_hold(stacks, words, make_key(number, words));
  xa_stacks_count(stacks, id, (struct xa_stack_tally){.count = 1, .amount = number});
  return id;
}

static void add(struct xa_stacks *stacks, uint64_t number) {
  xa_stacks_release(stacks, hold_and_count(stacks, number));
}

struct totals {
  uint64_t visits, count, amount, overflow_count, wrong_keys;
};

static void sum(void *context, const uint64_t *words, size_t word_count,
                struct xa_stack_tally tally) {
  struct totals *totals = context;
  totals->visits++;
  totals->count += tally.count;
  totals->amount += tally.amount;
  if (word_count == 0) {
    totals->overflow_count += tally.count;
    return;
  }
  uint64_t expected[XA_STACK_MAX_WORDS];
  totals->wrong_keys += make_key(words[0], expected) != word_count ||
                        memcmp(words, expected, word_count * sizeof *words) != 0;
}

static struct totals drain(struct xa_stacks *stacks) {
  struct totals totals = {0};
  uint64_t refusals = xa_stacks_drain(stacks, sum, &totals);
  cr_assert_eq(refusals, totals.overflow_count);
  cr_assert_eq(totals.wrong_keys, 0);
  return totals;
}

Test(stacks, equal_keys_share_a_tally_that_is_drained_once) {
  struct xa_stacks *stacks = xa_stacks_new(SMALL_TABLE);
  for (uint64_t i = 0; i < 300; i++) add(stacks, i % 100);
  struct totals totals = drain(stacks);
  cr_assert_eq(totals.visits, 100);
  cr_assert_eq(totals.count, 300);
  cr_assert_eq(totals.amount, 3 * 4950);
  cr_assert_eq(drain(stacks).visits, 0);
}

Test(stacks, a_full_table_keeps_totals_and_recovers) {
  struct xa_stacks *stacks = xa_stacks_new(SMALL_TABLE);
  for (uint64_t i = 0; i < KEYS; i++) add(stacks, i);
  struct totals totals = drain(stacks);
  cr_assert_eq(totals.count, KEYS);
  cr_assert_gt(totals.overflow_count, 0);
  cr_assert_leq(xa_memory_used(), SMALL_TABLE);

  for (uint64_t i = 0; i < 500; i++) add(stacks, KEYS + i);
  cr_assert_eq(drain(stacks).visits, 500);
}

Test(stacks, refused_memory_is_overflow) {
  struct xa_stacks *stacks = xa_stacks_new(SMALL_TABLE);
  xa_memory_set_limit(0);
  add(stacks, 7);
  cr_assert_eq(drain(stacks).overflow_count, 1);
}

Test(stacks, a_held_key_outlives_drains_and_forgetting) {
  struct xa_stacks *stacks = xa_stacks_new(SMALL_TABLE);
  xa_stack_id held = hold_and_count(stacks, 39);
  for (uint64_t i = 0; i < KEYS; i++) add(stacks, i);
  xa_stacks_forget_counts(stacks);
  cr_assert_eq(drain(stacks).count, 0);

  for (uint64_t i = 0; i < 100; i++) add(stacks, i);
  cr_assert_eq(drain(stacks).count, 100);
  uint64_t words[XA_STACK_MAX_WORDS];
  uint64_t expected[XA_STACK_MAX_WORDS];
  cr_assert_eq(xa_stacks_read(stacks, held, words), make_key(39, expected));
  cr_assert_arr_eq(words, expected, 40 * sizeof *words);
}

static atomic_int writers_done;

static void *write_keys(void *stacks) {
  for (uint64_t i = 0; i < (uint64_t)ROUNDS * KEYS; i++) add(stacks, i % KEYS);
  atomic_fetch_add(&writers_done, 1);
  return NULL;
}

Test(stacks, no_count_is_lost_to_a_racing_drain) {
  struct xa_stacks *stacks = xa_stacks_new(SMALL_TABLE);
  pthread_t writers[WRITERS];
  for (int i = 0; i < WRITERS; i++) pthread_create(&writers[i], NULL, write_keys, stacks);
  struct totals totals = {0};
  while (atomic_load(&writers_done) < WRITERS) {
    xa_stacks_drain(stacks, sum, &totals);
    sched_yield();
  }
  for (int i = 0; i < WRITERS; i++) pthread_join(writers[i], NULL);
  xa_stacks_drain(stacks, sum, &totals);
  cr_assert_eq(totals.wrong_keys, 0);
  cr_assert_eq(totals.count, (uint64_t)WRITERS * ROUNDS * KEYS);
  cr_assert_eq(totals.amount, (uint64_t)WRITERS * ROUNDS * KEYS * (KEYS - 1) / 2);
}
