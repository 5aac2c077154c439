#include "agent/calls/governor/slots.h"

#include <string.h>

#include "agent/calls/record/roster.h"
#include "agent/calls/report/harvest.h"
#include "agent/sleds/loader.h"
#include "agent/sleds/patch.h"
#include "agent/threads/lifecycle.h"
#include "base/clock.h"

/* Below this a stub costs under 0.01% of a core. */
#define LEAST_CALLS_PER_NS (50000.0 / XA_SECOND)

enum { EVICTION_RATIO = 2, CENSUS_ATTEMPTS = 20 };

/* The function that each slot counts, or last counted. */
static uint32_t owners[XA_INLINE_SLOTS];
static bool was_exposed;

static bool is_wanted(uint8_t slot) {
  return owners[slot] && xa_function(owners[slot])->inline_slot == slot;
}

/* A sled that holds a debugger's breakpoint keeps its slot until it can be rewritten. */
static bool is_in_use(uint8_t slot) {
  return is_wanted(slot) || (owners[slot] && xa_patch_counts_in_slot(owners[slot], slot));
}

static bool is_any_in_use(void) {
  for (uint8_t slot = 0; slot < XA_INLINE_SLOTS; slot++) {
    if (is_in_use(slot)) return true;
  }
  return false;
}

/* A thread looks like a stranger for the moment that it takes to start or end. */
static bool has_strangers(void) {
  if (xa_roster_has_met_stranger()) return true;
  for (int i = 0; i < CENSUS_ATTEMPTS; i++) {
    if (!xa_threads_has_strangers()) return false;
    struct timespec pause = xa_timespec(XA_MILLISECOND / 2);
    nanosleep(&pause, NULL);
  }
  return true;
}

static void withdraw_all(void) {
  if (!is_any_in_use()) return;
  was_exposed = true;
  for (uint8_t slot = 0; slot < XA_INLINE_SLOTS; slot++) {
    if (is_in_use(slot)) xa_patch_want_inline(owners[slot], XA_NO_SLOT);
  }
  xa_sleds_commit();
}

bool xa_slots_may_have_lost_calls(void) {
  bool may_have = was_exposed || (is_any_in_use() && has_strangers());
  was_exposed = false;
  return may_have;
}

static double busiest_first(const struct xa_watch *watch) {
  return -watch->calls;
}

static bool has_slot(const struct xa_watch *watch) {
  return xa_function(watch->function)->inline_slot != XA_NO_SLOT;
}

/* The busiest of those that deserve a slot and have none. */
static size_t find_claimants(struct xa_watch **watches, size_t count, double least_calls,
                             struct xa_watch *claimants[XA_INLINE_SLOTS]) {
  size_t found = 0;
  for (size_t i = 0; i < count && found < XA_INLINE_SLOTS && watches[i]->calls >= least_calls;
       i++) {
    struct xa_watch *watch = watches[i];
    if (!watch->is_timed && !has_slot(watch) && xa_patch_can_count_inline(watch->function)) {
      claimants[found++] = watch;
    }
  }
  return found;
}

static void evict_for(struct xa_watch **claimants, size_t claims, struct xa_watch **watches,
                      size_t count) {
  size_t served = 0;
  for (uint8_t slot = 0; slot < XA_INLINE_SLOTS; slot++) served += !is_in_use(slot);
  size_t free_slots = served;
  for (size_t i = count; i-- > 0 && served < claims;) {
    if (!has_slot(watches[i])) continue;
    if (watches[i]->calls * EVICTION_RATIO >= claimants[served]->calls) break;
    xa_patch_want_inline(watches[i]->function, XA_NO_SLOT);
    served++;
  }
  if (served > free_slots) xa_sleds_commit();
}

static void grant(struct xa_watch **claimants, size_t claims) {
  uint32_t next_owners[XA_INLINE_SLOTS];
  uint8_t slots[XA_INLINE_SLOTS];
  memcpy(next_owners, owners, sizeof owners);
  size_t granted = 0;
  for (uint8_t slot = 0; slot < XA_INLINE_SLOTS && granted < claims; slot++) {
    if (is_in_use(slot)) continue;
    next_owners[slot] = claimants[granted]->function;
    slots[granted++] = slot;
  }
  if (granted == 0 || !xa_harvest_give_slots(next_owners)) return;
  memcpy(owners, next_owners, sizeof owners);
  for (size_t i = 0; i < granted; i++) xa_patch_want_inline(owners[slots[i]], slots[i]);
  xa_sleds_commit();
}

void xa_slots_deal(struct xa_watch **watches, size_t count, double elapsed_ns, bool may_evict) {
  xa_watches_sort(watches, count, busiest_first);
  struct xa_watch *claimants[XA_INLINE_SLOTS];
  size_t claims = find_claimants(watches, count, LEAST_CALLS_PER_NS * elapsed_ns, claimants);
  if (claims == 0 && !is_any_in_use()) return;
  if (has_strangers()) {
    withdraw_all();
    return;
  }
  if (may_evict) evict_for(claimants, claims, watches, count);
  grant(claimants, claims);
}
