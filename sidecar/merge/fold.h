/* Adds one profile's values to another's, across the names that profilers give one quantity. */
#pragma once

#include "exporter/profile/profile.h"
#include "sidecar/store/summary.h"

/* Most types measure what happened in a window, and add up over time. The live heap is a state. */
enum xa_measure { XA_MEASURE_EVENTS = 1, XA_MEASURE_STATE = 2 };

enum xa_measure xa_measure_of(const char *type);

/* Whether a profile with this summary has `type`, which may be Go's name for one of its own. */
bool xa_offers(const struct xa_summary *summary, const char *type);

/* Renames the types that Go and ddprof call otherwise. False if memory ran out. */
bool xa_use_our_names(struct xa_profile *profile);

/* Adds `sign` times the values of those types of `to` whose measure is among `measures`. False if
 * memory ran out. */
bool xa_fold(struct xa_profile *to, const struct xa_profile *from, unsigned measures, int sign);
