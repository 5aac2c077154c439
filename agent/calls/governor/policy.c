#include "agent/calls/governor/policy.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/macros.h"

#define BALANCE_NS (500 * XA_MILLISECOND)
#define FIRST_WAIT_NS XA_SECOND
#define FORGIVEN_AFTER_NS (60 * XA_SECOND)

enum {
  MOST_DEMOTIONS = 7,
  LEAST_ALLOWANCE = 4096,
  LOOKS_PER_BALANCE = 8,
  SAMPLES_OF_EVIDENCE = 3,
  STRIKES_TO_GUESS = 3, /* Then the cost is spread too thin for any one function to stand out. */

  /* One sample cannot tell a request's handler from a lukewarm leaf, but the leaf gets here first.
   */
  CALLS_WORTH_DEMOTING = 2048,
  STRIKES_TO_SPARE_NONE = 48, /* With thousands of lukewarm functions, waiting costs too much. */
};

static double capacity(const struct xa_policy *policy) {
  return policy->calls_per_ns * BALANCE_NS;
}

void xa_policy_init(struct xa_policy *policy, double calls_per_ns, double calls_per_sample) {
  *policy = (struct xa_policy){.calls_per_ns = calls_per_ns,
                               .least_evidence = SAMPLES_OF_EVIDENCE * calls_per_sample};
  policy->balance = capacity(policy);
}

bool xa_policy_spend(struct xa_policy *policy, double calls, double elapsed_ns) {
  double balance = policy->balance + elapsed_ns * policy->calls_per_ns - calls;
  policy->balance = XA_MAX(0, XA_MIN(balance, capacity(policy)));
  policy->span_ns += elapsed_ns;
  if (balance >= 0) policy->strikes = 0;
  return balance < 0;
}

/* By the look and not by the clock: looks come fast in a surge, which then outweighs the calm that
 * came before it. */
void xa_policy_cool(struct xa_policy *policy, struct xa_watch **watches, size_t count) {
  policy->span_ns /= 2;
  for (size_t i = 0; i < count; i++) {
    watches[i]->cooled += watches[i]->heat / 2;
    watches[i]->heat = watches[i]->heat < 1 ? 0 : watches[i]->heat / 2;
  }
}

double xa_policy_allowance(const struct xa_policy *policy) {
  return XA_MAX(policy->balance, XA_MAX(capacity(policy) / LOOKS_PER_BALANCE, LEAST_ALLOWANCE));
}

static int by_rank(const void *left, const void *right, void *rank) {
  xa_watch_rank *rank_of = *(xa_watch_rank **)rank;
  double a = rank_of(*(struct xa_watch *const *)left),
         b = rank_of(*(struct xa_watch *const *)right);
  return (a > b) - (a < b);
}

void xa_watches_sort(struct xa_watch **watches, size_t count, xa_watch_rank *rank) {
  if (count > 1) qsort_r((void *)watches, count, sizeof(struct xa_watch *), by_rank, (void *)&rank);
}

static double hottest_first(const struct xa_watch *watch) {
  return -watch->heat;
}

/* The favoured, and in each group the coolest. */
static double most_deserving_first(const struct xa_watch *watch) {
  return watch->is_favoured ? -1 / (watch->calls + 1) : watch->calls;
}

static double timed_heat(struct xa_watch **watches, size_t count, bool is_favoured) {
  double heat = 0;
  for (size_t i = 0; i < count; i++) {
    if (watches[i]->is_timed && watches[i]->is_favoured == is_favoured) heat += watches[i]->heat;
  }
  return heat;
}

static void demote(struct xa_watch *watch, int64_t now_ns) {
  if (now_ns - watch->changed_at_ns > FORGIVEN_AFTER_NS) watch->demotions = 0;
  if (watch->demotions < MOST_DEMOTIONS) watch->demotions++;
  watch->is_timed = false;
  watch->changed_at_ns = now_ns;
  watch->heat = watch->cooled = watch->calls = 0;
}

/* Returns the heat that is left in the group. */
static double demote_group(const struct xa_policy *policy, struct xa_watch **watches, size_t count,
                           bool is_favoured, double room, int64_t now_ns) {
  double evidence = policy->strikes >= STRIKES_TO_GUESS ? 1 : policy->least_evidence;
  double least_calls = policy->strikes >= STRIKES_TO_SPARE_NONE ? 0 : CALLS_WORTH_DEMOTING;
  double heat = timed_heat(watches, count, is_favoured);
  for (size_t i = 0; i < count && heat > room && watches[i]->heat >= evidence; i++) {
    if (!watches[i]->is_timed || watches[i]->is_favoured != is_favoured) continue;
    if (watches[i]->cooled + watches[i]->heat < least_calls) continue;
    heat -= watches[i]->heat;
    demote(watches[i], now_ns);
  }
  return heat;
}

/* The favoured may take the whole budget, and the rest get half of what they leave. */
void xa_policy_demote(struct xa_policy *policy, struct xa_watch **watches, size_t count,
                      int64_t now_ns) {
  xa_watches_sort(watches, count, hottest_first);
  double budget = policy->calls_per_ns * policy->span_ns;
  double favoured = timed_heat(watches, count, true);
  /* A look in a surge spans so little time that a sample or two can pass the budget. So the
   * favoured are judged only once the others no longer outweigh them. */
  if (favoured >= timed_heat(watches, count, false)) {
    favoured = demote_group(policy, watches, count, true, budget, now_ns);
  }
  double others = demote_group(policy, watches, count, false, (budget - favoured) / 2, now_ns);
  policy->strikes = favoured + others > budget ? policy->strikes + 1 : 0;
}

static bool has_waited(const struct xa_watch *watch, int64_t now_ns) {
  return now_ns - watch->changed_at_ns >= FIRST_WAIT_NS << watch->demotions >> 1;
}

void xa_policy_restore(const struct xa_policy *policy, struct xa_watch **watches, size_t count,
                       int64_t now_ns, double reviewed_ns) {
  xa_watches_sort(watches, count, most_deserving_first);
  double span_ns = XA_MAX(policy->span_ns, 1);
  double favoured = timed_heat(watches, count, true) / span_ns;
  double others = timed_heat(watches, count, false) / span_ns;
  for (size_t i = 0; i < count; i++) {
    struct xa_watch *watch = watches[i];
    if (watch->is_timed || watch->stays_counted || !has_waited(watch, now_ns)) continue;
    double rate = watch->calls / reviewed_ns;
    double room = (policy->calls_per_ns - favoured) / 2 - (watch->is_favoured ? 0 : others);
    if (rate > XA_MAX(room, 0) || policy->calls_per_ns == 0) continue;
    *(watch->is_favoured ? &favoured : &others) += rate;
    watch->is_timed = true;
    watch->changed_at_ns = now_ns;
    watch->heat = rate * span_ns;
  }
}
