#include "exporter/upload/queue.h"

#include <string.h>

#include "exporter/fork/gate.h"

static size_t bytes_in(const struct xa_queued *items, size_t count) {
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    const struct xa_parcel *parcel = &items[i].parcel;
    for (size_t body = 0; body < parcel->count; body++) bytes += parcel->bodies[body].capacity;
  }
  return bytes;
}

uint64_t xa_queue_push(struct xa_queue *queue, const struct xa_queued *item, size_t most_bytes,
                       bool spare_first) {
  size_t oldest = spare_first ? 1 : 0;
  uint64_t losses = 0;
  while (queue->count > oldest &&
         (queue->count == XA_QUEUE_MOST_PARCELS ||
          bytes_in(queue->items, queue->count) + bytes_in(item, 1) > most_bytes)) {
    losses += xa_queue_remove(queue, oldest);
  }
  xa_fork_gate_enter();
  queue->items[queue->count++] = *item;
  xa_fork_gate_leave();
  return losses;
}

uint64_t xa_queue_remove(struct xa_queue *queue, size_t index) {
  struct xa_queued *item = &queue->items[index];
  xa_fork_gate_enter();
  struct xa_queued removed = *item;
  memmove(item, item + 1, (--queue->count - index) * sizeof *item);
  xa_parcel_free(&removed.parcel);
  xa_fork_gate_leave();
  return removed.losses_if_dropped;
}
