/* Parcels that wait for the collector, oldest first. Changes happen inside the fork gate, so that a
 * child can free what it inherits. */
#pragma once

#include "exporter/backends/backends.h"

enum { XA_QUEUE_MOST_PARCELS = 32 };

/* Start from {0}. */
struct xa_queue {
  struct xa_parcel parcels[XA_QUEUE_MOST_PARCELS];
  size_t count;
};

/* Takes the parcel, however large, and drops older ones until all fit into `most_bytes`, sparing
 * the first if it is being sent. Returns how many it dropped. */
size_t xa_queue_push(struct xa_queue *queue, const struct xa_parcel *parcel, size_t most_bytes,
                     bool spare_first);

void xa_queue_remove(struct xa_queue *queue, size_t index);
