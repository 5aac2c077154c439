/* It looks at the timed functions whenever it wakes, and demotes at once if they cost too much. It
 * reviews the counted ones about once a second. policy.h has the rules. */
#include "agent/calls/governor/budget.h"

#include "agent/calls/governor/policy.h"
#include "agent/calls/governor/slots.h"
#include "agent/calls/record/meter.h"
#include "agent/calls/report/cost.h"
#include "agent/calls/report/harvest.h"
#include "agent/sleds/loader.h"
#include "agent/sleds/patch.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "settings/settings.h"

#define REVIEW_NS (500 * XA_MILLISECOND)

/* After a demotion, long enough to see which functions deserve inline counters. */
#define SETTLE_NS (20 * XA_MILLISECOND)

enum { CALLS_PER_SAMPLE = 128 };

/* All under the sleds' lock. */
static bool has_budget;
static struct xa_policy policy;
static int64_t looked_at_ns, cpu_at_look_ns, reviewed_at_ns, deal_due_ns = XA_NEVER;
static double review_span_ns;

/* A function's `watch` is its place in the first, plus 1. The second is for the policy to sort. */
static struct xa_watch *watches;
static struct xa_watch **ranking;
static size_t watch_count, watch_capacity, ranking_capacity;

void xa_budget_restart_clocks(void) {
  looked_at_ns = reviewed_at_ns = xa_monotonic_ns();
  cpu_at_look_ns = xa_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  review_span_ns = 0;
}

static void refill_meter(void) {
  XA_POKE(xa_meter_allowance, (int32_t)XA_MIN(xa_policy_allowance(&policy), INT32_MAX));
}

void xa_budget_start(double budget_percent) {
  has_budget = budget_percent != XA_BUDGET_OFF;
  if (!has_budget) return;
  xa_policy_init(&policy, budget_percent / 100 / xa_cost_of_rare_timed_call_ns(), CALLS_PER_SAMPLE);
  xa_budget_restart_clocks();
  XA_POKE(xa_meter_period, CALLS_PER_SAMPLE);
  refill_meter();
}

static struct xa_watch *watch_of(uint32_t id) {
  struct xa_host_function *function = xa_function(id);
  if (!function->watch) {
    if (!XA_RESERVE(watches, watch_capacity, watch_count + 1) ||
        !XA_RESERVE(ranking, ranking_capacity, watch_count + 1)) {
      return NULL;
    }
    watches[watch_count] =
        (struct xa_watch){.function = id, .is_favoured = function->always_instrument};
    function->watch = (uint32_t)++watch_count;
  }
  return &watches[function->watch - 1];
}

static void take_samples(uint32_t id, void *total) {
  struct xa_host_function *function = xa_function(id);
  if (XA_PEEK(function->sampled_events) == 0) return;
  uint32_t calls = XA_TAKE(function->sampled_events);
  if (function->wanted_state != XA_TIMED) return;
  struct xa_watch *watch = watch_of(id);
  if (watch) {
    watch->heat += calls;
    *(double *)total += calls;
  } else {
    xa_patch_want(id, XA_COUNTED); /* With no memory to judge it, take the cheap side. */
  }
}

/* Lists the functions that are timed or counted now: libraries come and go. */
static size_t rank(void) {
  size_t count = 0;
  for (size_t i = 0; i < watch_count; i++) {
    struct xa_watch *watch = &watches[i];
    const struct xa_host_function *function = xa_function(watch->function);
    watch->is_timed = function->wanted_state == XA_TIMED;
    /* Timing would pay for each turn of its loop, and the count shows only its calls. */
    watch->stays_counted = XA_PEEK(function->has_looped);
    if (function->wanted_state != XA_OFF) ranking[count++] = watch;
  }
  return count;
}

/* True if any function switches. */
static bool carry_out(size_t count) {
  size_t switches = 0;
  for (size_t i = 0; i < count; i++) {
    enum xa_state state = ranking[i]->is_timed ? XA_TIMED : XA_COUNTED;
    if (xa_function(ranking[i]->function)->wanted_state == state) continue;
    xa_patch_want(ranking[i]->function, state);
    switches++;
  }
  if (switches == 0) return false;
  xa_log(XA_LOG_DEBUG, "%zu functions switch between timed and counted", switches);
  xa_sleds_commit();
  return true;
}

/* The budget is a share of the process's CPU time, or of one core if that is more. */
static double take_elapsed_ns(int64_t now_ns) {
  int64_t cpu_ns = xa_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  int64_t elapsed_ns = XA_MAX(now_ns - looked_at_ns, cpu_ns - cpu_at_look_ns);
  looked_at_ns = now_ns;
  cpu_at_look_ns = cpu_ns;
  return (double)XA_MAX(elapsed_ns, 0);
}

static void take_counts(size_t count) {
  xa_harvest_counters();
  for (size_t i = 0; i < count; i++) {
    ranking[i]->calls += (double)XA_TAKE(xa_function(ranking[i]->function)->counted_calls);
  }
}

static void review(size_t count, int64_t now_ns) {
  bool is_full = now_ns - reviewed_at_ns >= REVIEW_NS;
  if (!is_full && now_ns < deal_due_ns) return;
  deal_due_ns = XA_NEVER;
  if (count > 0) take_counts(count);
  if (is_full) {
    xa_policy_restore(&policy, ranking, count, now_ns, review_span_ns);
    carry_out(count);
  }
  xa_slots_deal(ranking, count, is_full ? review_span_ns : SETTLE_NS, is_full);
  if (!is_full) return;
  for (size_t i = 0; i < count; i++) ranking[i]->calls = 0;
  reviewed_at_ns = now_ns;
  review_span_ns = 0;
}

static void look(int64_t now_ns) {
  double calls = 0;
  xa_functions_visit_touched(XA_NEWS_SAMPLED_EVENTS, take_samples, &calls);
  double elapsed_ns = take_elapsed_ns(now_ns);
  review_span_ns += elapsed_ns;
  bool is_over_budget = xa_policy_spend(&policy, calls, elapsed_ns);
  refill_meter();

  size_t count = rank();
  if (is_over_budget) {
    xa_policy_demote(&policy, ranking, count, now_ns);
    if (carry_out(count) && deal_due_ns == XA_NEVER) deal_due_ns = now_ns + SETTLE_NS;
  }
  review(count, now_ns);
  xa_policy_cool(&policy, ranking, count);
}

int64_t xa_budget_tend(int64_t now_ns) {
  if (!has_budget) return XA_NEVER;
  xa_sleds_lock();
  look(now_ns);
  int64_t due_ns = deal_due_ns;
  xa_sleds_unlock();
  return due_ns;
}
