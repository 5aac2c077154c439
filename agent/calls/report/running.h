/* The time of calls that are still running, which their thread has not yet given to any node.
 *
 * The reader advances it to the node that will most likely get it. The thread later adds the same
 * time itself, and the difference that the reader then takes leaves it out. If the call turns out
 * to have been abandoned, the thread gives the time to a caller instead, and the debt follows. */
#pragma once

#include <stdint.h>

#include "agent/calls/record/recorder.h"

struct xa_running {
  struct xa_node *node; /* NULL if no call is running. */
  uint64_t ticks;       /* The node's, up to now. */
};

/* False if the thread is too busy to be read. Context, for both: the reader's lock. */
bool xa_running_call(struct xa_recorder *recorder, struct xa_running *running);

/* Passes what the last advance has not earned up to the callers, and notes the new one. */
void xa_running_settle(struct xa_recorder *recorder, const struct xa_running *running);
