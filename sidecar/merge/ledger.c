#include "sidecar/merge/ledger.h"

#include "base/clock.h"
#include "base/hash.h"

static void clear(struct xa_account *account) {
  xa_profile_free(account->totals);
  *account = (struct xa_account){0};
}

/* Takes over the least recently used if there is none. NULL if memory ran out. */
static struct xa_account *find_account(struct xa_ledger *ledger, uint64_t key) {
  struct xa_account *oldest = ledger->accounts;
  for (struct xa_account *each = oldest; each < ledger->accounts + XA_LEDGER_ACCOUNTS; each++) {
    if (each->totals && each->key == key) return each;
    if (each->last_used_ns < oldest->last_used_ns) oldest = each;
  }
  clear(oldest);
  oldest->key = key;
  oldest->totals = xa_profile_new();
  if (oldest->totals && xa_profile_add_type(oldest->totals, "alloc_objects", "count") >= 0 &&
      xa_profile_add_type(oldest->totals, "alloc_space", "bytes") >= 0) {
    return oldest;
  }
  clear(oldest);
  return NULL;
}

static bool catch_up(struct xa_account *account, struct xa_store *store,
                     const struct xa_windows *current, size_t limit, struct xa_fault *fault) {
  struct xa_census census;
  struct xa_selection selection = {.after_id = account->newest_id};
  bool ok = xa_catalog_count(store, &selection, &census, fault);
  if (!ok || census.count == 0 || current->count == 0) return ok;
  selection.up_to_id = census.newest_id;
  if (!account->newest_id) selection.limit = XA_MAX(limit / current->count, 1);
  for (size_t i = 0; ok && i < current->count; i++) {
    struct xa_windows windows = {0};
    selection.process = current->items[i].process;
    ok = xa_windows_choose(&windows, store, &selection, "alloc_space", fault) &&
         xa_windows_fold(&windows, store, account->totals, XA_MEASURE_EVENTS, 1, fault);
    xa_coverage_add(&account->coverage, &windows);
    xa_windows_free(&windows);
  }
  account->newest_id = census.newest_id;
  return ok;
}

static bool has_running_totals(const struct xa_windows *windows) {
  for (size_t i = 0; i < windows->count; i++) {
    if (windows->items[i].series) return true;
  }
  return false;
}

bool xa_ledger_add_allocations(struct xa_ledger *ledger, struct xa_store *store,
                               const struct xa_windows *current, size_t limit,
                               struct xa_profile *to, struct xa_fault *fault) {
  uint64_t key = 0; /* A sum, as the processes come in any order. */
  for (size_t i = 0; i < current->count; i++) {
    key += xa_hash_mix(xa_hash_mix(0, limit), (uint64_t)current->items[i].process);
  }
  pthread_mutex_lock(&ledger->lock);
  struct xa_account *account = find_account(ledger, key);
  bool ok = account && catch_up(account, store, current, limit, fault);
  if (ok) {
    account->last_used_ns = xa_monotonic_ns();
    xa_coverage_describe(&account->coverage, to);
    ok = xa_fold(to, account->totals, XA_MEASURE_EVENTS, 1) || xa_fail_for_memory(fault);
    if (has_running_totals(current)) clear(account); /* The next will replace it, not add to it. */
  } else if (account) {
    clear(account); /* It may hold half a window. */
  } else {
    xa_fail_for_memory(fault);
  }
  pthread_mutex_unlock(&ledger->lock);
  return ok;
}

void xa_ledger_free(struct xa_ledger *ledger) {
  for (size_t i = 0; i < XA_LEDGER_ACCOUNTS; i++) clear(&ledger->accounts[i]);
  pthread_mutex_destroy(&ledger->lock);
}
