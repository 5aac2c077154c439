/* Each sample type over time, from the store's index alone. */
#pragma once

#include "sidecar/http/incoming.h"

/* Cuts `from` to `to` into equal steps. A step's value is the mean over its profiled part, summed
 * over the processes: a rate per second for events, and a level for a snapshot type. */
void xa_web_send_timeline(struct xa_incoming *request);
