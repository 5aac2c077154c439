/* Gives the inline counters to the hottest of the counted functions.
 *
 * An inline counter adds to its thread's own storage and tells nobody, so it is used only while
 * every thread of the host has a recorder, through which that storage is read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "agent/calls/governor/policy.h"

/* Reorders `watches`, whose calls were counted over `elapsed_ns`. Slots change hands only with
 * `may_evict`. Context: the sleds' lock, with nothing pending. */
void xa_slots_deal(struct xa_watch **watches, size_t count, double elapsed_ns, bool may_evict);

/* Whether a thread without a recorder may have run an inline counter since the last call.
 * Context: the sleds' lock. */
bool xa_slots_may_have_lost_calls(void);
