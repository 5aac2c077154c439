/* Drives the policy as the governor does, with functions that are called at given rates. */
#include "agent/calls/governor/policy.h"

#include <criterion/criterion.h>

#include "base/clock.h"
#include "base/macros.h"

#define BUDGET 300000.0 /* Calls a second. */

enum { MOST_FUNCTIONS = 2000 };

static struct xa_policy policy;
static struct xa_watch watches[MOST_FUNCTIONS], *ranking[MOST_FUNCTIONS];
static double rates[MOST_FUNCTIONS], timed_calls;
static int switches[MOST_FUNCTIONS];
static size_t count;
static int64_t now_ns, reviewed_at_ns;

static void begin(size_t functions, double budget) {
  count = functions;
  now_ns = reviewed_at_ns = 1000 * XA_SECOND;
  xa_policy_init(&policy, budget / XA_SECOND, 128);
  for (size_t i = 0; i < count; i++) {
    watches[i] = (struct xa_watch){.is_timed = true};
    ranking[i] = &watches[i];
  }
}

static double timed_rate(void) {
  double rate = 0;
  for (size_t i = 0; i < count; i++) rate += watches[i].is_timed ? rates[i] : 0;
  return rate;
}

static void look(int64_t elapsed_ns) {
  static bool was_timed[MOST_FUNCTIONS];
  double seconds = (double)elapsed_ns / XA_SECOND, calls = timed_rate() * seconds;
  now_ns += elapsed_ns;
  timed_calls += calls;
  for (size_t i = 0; i < count; i++) {
    was_timed[i] = watches[i].is_timed;
    *(was_timed[i] ? &watches[i].heat : &watches[i].calls) += rates[i] * seconds;
  }
  if (xa_policy_spend(&policy, calls, (double)elapsed_ns)) {
    xa_policy_demote(&policy, ranking, count, now_ns);
  }
  if (now_ns - reviewed_at_ns >= XA_SECOND / 2) {
    xa_policy_restore(&policy, ranking, count, now_ns, (double)(now_ns - reviewed_at_ns));
    for (size_t i = 0; i < count; i++) watches[i].calls = 0;
    reviewed_at_ns = now_ns;
  }
  xa_policy_cool(&policy, ranking, count);
  for (size_t i = 0; i < count; i++) switches[i] += watches[i].is_timed != was_timed[i];
}

/* A look comes when the allowance has been used, or after a second. */
static void pass(double seconds) {
  for (int64_t end_ns = now_ns + (int64_t)(seconds * XA_SECOND); now_ns < end_ns;) {
    double wait = XA_MIN((xa_policy_allowance(&policy) + 1) / XA_MAX(timed_rate(), 1), 1);
    look(XA_MIN((int64_t)(wait * XA_SECOND) + 1, end_ns - now_ns));
  }
}

Test(policy, times_all_that_fits) {
  begin(3, BUDGET);
  rates[0] = rates[1] = rates[2] = 0.3 * BUDGET;
  pass(60);
  cr_expect_eq(switches[0] + switches[1] + switches[2], 0);
}

Test(policy, demotes_a_surge_within_milliseconds_and_spares_the_rest) {
  begin(2, BUDGET);
  rates[0] = rates[1] = 1000;
  pass(30);
  rates[0] = 30e6;
  pass(0.02);
  cr_expect_not(watches[0].is_timed);
  pass(120);
  cr_expect_eq(switches[0], 1);
  cr_expect_eq(switches[1], 0);
}

Test(policy, lets_a_short_burst_pass) {
  begin(1, BUDGET);
  for (int i = 0; i < 20; i++) {
    rates[0] = 20 * BUDGET;
    pass(0.005);
    rates[0] = 0;
    pass(1);
  }
  cr_expect_eq(switches[0], 0);
}

Test(policy, restores_what_has_cooled) {
  begin(2, BUDGET);
  rates[0] = rates[1] = 10 * BUDGET;
  watches[1].stays_counted = true;
  pass(5);
  rates[0] = rates[1] = 100;
  pass(2);
  cr_expect(watches[0].is_timed);
  cr_expect_not(watches[1].is_timed);
}

Test(policy, does_not_flap_at_any_steady_rate) {
  for (int percent = 10; percent < 400; percent += 7) {
    begin(2, BUDGET);
    switches[0] = switches[1] = 0;
    rates[0] = BUDGET * percent / 100;
    rates[1] = rates[0] / 3;
    pass(120);
    cr_expect(switches[0] <= 1 && switches[1] <= 2, "%d and %d switches at %d%%", switches[0],
              switches[1], percent);
    cr_expect_leq(timed_rate(), BUDGET, "at %d%%", percent);
  }
}

Test(policy, backs_off_from_a_function_that_comes_and_goes) {
  begin(1, BUDGET);
  for (int i = 0; i < 100; i++) {
    rates[0] = 50 * BUDGET;
    pass(0.5);
    rates[0] = 0;
    pass(2.5);
  }
  cr_expect_leq(switches[0], 24, "%d switches in 100 bursts", switches[0]);
}

Test(policy, demotes_the_favoured_last) {
  begin(3, BUDGET);
  watches[0].is_favoured = true;
  rates[0] = 0.8 * BUDGET;
  rates[1] = rates[2] = 0.4 * BUDGET;
  pass(30);
  cr_expect(watches[0].is_timed && !watches[1].is_timed && !watches[2].is_timed);
  rates[0] = 5 * BUDGET;
  pass(1);
  cr_expect_not(watches[0].is_timed);
}

Test(policy, holds_the_budget_when_the_cost_is_spread_thin) {
  begin(MOST_FUNCTIONS, BUDGET);
  for (size_t i = 0; i < count; i++) rates[i] = 4 * BUDGET / MOST_FUNCTIONS;
  pass(20);
  cr_expect_leq(timed_calls, 1.1 * 20 * BUDGET);
  cr_expect_geq(timed_rate(), BUDGET / 4);
}

Test(policy, with_no_budget_times_nothing_for_long) {
  begin(2, 0);
  rates[0] = 1e6;
  rates[1] = 1000;
  pass(10);
  rates[0] = rates[1] = 0;
  pass(100);
  cr_expect(!watches[0].is_timed && !watches[1].is_timed);
}
