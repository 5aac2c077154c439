/* Allocations since processes started, which is what Go's heap profile holds. A scraper asks every
 * few seconds, so the totals are kept, and each window is added only once. */
#pragma once

#include <pthread.h>

#include "sidecar/merge/windows.h"

enum { XA_LEDGER_ACCOUNTS = 8 };

/* Start from XA_LEDGER_EMPTY. */
struct xa_ledger {
  pthread_mutex_t lock;
  struct xa_account {
    uint64_t key; /* Of the set of processes. */
    struct xa_profile *totals;
    int64_t newest_id, last_used_ns;
    struct xa_coverage coverage;
  } accounts[XA_LEDGER_ACCOUNTS];
};

#define XA_LEDGER_EMPTY ((struct xa_ledger){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Adds to `to` the allocations of the processes in `current`. The first call for a set of processes
 * goes back `limit` windows at most; later ones add all that have come since. */
bool xa_ledger_add_allocations(struct xa_ledger *ledger, struct xa_store *store,
                               const struct xa_windows *current, size_t limit,
                               struct xa_profile *to, struct xa_fault *fault);

void xa_ledger_free(struct xa_ledger *ledger);
