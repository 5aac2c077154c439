/* Parcels that wait for the collector, oldest first. Changes happen inside the fork gate, so that a
 * child can free what it inherits. */
#pragma once

#include "exporter/backends/backends.h"

enum { XA_QUEUE_MOST_PARCELS = 32 };

struct xa_queued {
  struct xa_parcel parcel;
  uint64_t losses_if_dropped; /* Itself, and the earlier losses that it alone reports. */
};

/* Start from {0}. */
struct xa_queue {
  struct xa_queued items[XA_QUEUE_MOST_PARCELS];
  size_t count;
};

/* Takes the item, however large, and drops older ones until all fit into `most_bytes`, sparing the
 * first if it is being sent. Returns the losses. */
uint64_t xa_queue_push(struct xa_queue *queue, const struct xa_queued *item, size_t most_bytes,
                       bool spare_first);

/* Returns its `losses_if_dropped`. */
uint64_t xa_queue_remove(struct xa_queue *queue, size_t index);
