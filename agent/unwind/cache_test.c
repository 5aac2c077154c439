#include "agent/unwind/cache.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdint.h>

enum { THREADS = 3, ROUNDS = 30000, SITES = 10000, RESTORES = 6 };

struct outcome {
  unsigned seed, hits, wrong;
};

/* There are more sites than entries, and each thread has rules of its own for them. */
static void *store_and_find(void *argument) {
  struct outcome *outcome = argument;
  for (unsigned round = 0; round < ROUNDS; round++) {
    xa_frame site = 1 + (round % 2 ? round % SITES : 0);
    int16_t mark = (int16_t)(round + outcome->seed);
    struct xa_rule rule = {.count = RESTORES, .cfa_offset = (int32_t)site};
    for (size_t i = 0; i < RESTORES; i++) rule.restores[i].operand = mark;
    xa_rule_cache_store(site, &rule);

    struct xa_rule found;
    if (!xa_rule_cache_find(site, &found)) continue;
    outcome->hits++;
    outcome->wrong += found.count != RESTORES || found.cfa_offset != (int32_t)site ||
                      found.restores[0].operand != found.restores[RESTORES - 1].operand;
  }
  return NULL;
}

Test(rule_cache, never_gives_a_torn_rule_or_another_sites) {
  pthread_t threads[THREADS];
  struct outcome outcomes[THREADS];
  for (unsigned i = 0; i < THREADS; i++) {
    outcomes[i] = (struct outcome){.seed = i * 1000};
    cr_assert_eq(pthread_create(&threads[i], NULL, store_and_find, &outcomes[i]), 0);
  }
  for (unsigned i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    cr_expect_gt(outcomes[i].hits, 0);
    cr_expect_eq(outcomes[i].wrong, 0);
  }
}
