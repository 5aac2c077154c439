#include "exporter/upload/queue.h"

#include <string.h>

#include "exporter/fork/gate.h"

static size_t bytes_in(const struct xa_parcel *parcels, size_t count) {
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t body = 0; body < parcels[i].count; body++)
      bytes += parcels[i].bodies[body].capacity;
  }
  return bytes;
}

size_t xa_queue_push(struct xa_queue *queue, const struct xa_parcel *parcel, size_t most_bytes,
                     bool spare_first) {
  size_t oldest = spare_first ? 1 : 0;
  size_t dropped = 0;
  while (queue->count > oldest &&
         (queue->count == XA_QUEUE_MOST_PARCELS ||
          bytes_in(queue->parcels, queue->count) + bytes_in(parcel, 1) > most_bytes)) {
    xa_queue_remove(queue, oldest);
    dropped++;
  }
  xa_fork_gate_enter();
  queue->parcels[queue->count++] = *parcel;
  xa_fork_gate_leave();
  return dropped;
}

void xa_queue_remove(struct xa_queue *queue, size_t index) {
  struct xa_parcel *parcel = &queue->parcels[index];
  xa_fork_gate_enter();
  struct xa_parcel removed = *parcel;
  memmove(parcel, parcel + 1, (--queue->count - index) * sizeof *parcel);
  xa_fork_gate_leave();
  xa_parcel_free(&removed);
}
