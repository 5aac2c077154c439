/* One thread and one queue for each destination, so that none can hold up another. */
#pragma once

#include "sidecar/store/queue.h"

struct xa_forwarder;

struct xa_forwarder_status {
  const char *name;
  struct xa_queue_status queue;
  uint64_t failures; /* Attempts that are to be repeated. */
  bool failing;      /* The last attempt was one. */
};

/* `text` is a --forward: see target.h. `tags` ends with NULL and must outlive the forwarder. */
struct xa_forwarder *xa_forwarder_new(const char *text, const char *const *tags,
                                      struct xa_fault *fault);
bool xa_forwarder_start(struct xa_forwarder *forwarder, struct xa_store *store,
                        struct xa_fault *fault);

struct xa_forwarder_status xa_forwarder_status(struct xa_forwarder *forwarder);

/* Has it send what is left, without backing off, and stop by the monotonic deadline. Call after
 * xa_store_wake(), once no more uploads can come. Does not wait. */
void xa_forwarder_drain(struct xa_forwarder *forwarder, int64_t deadline_ns);

/* Waits for the draining to end. */
void xa_forwarder_free(struct xa_forwarder *forwarder);
