/* Everything that the server has accepted, in one SQLite file. This header writes; catalog.h reads,
 * and queue.h follows the uploads for a forwarder. Any thread may call any of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sidecar/fault/fault.h"
#include "sidecar/store/upload.h"

#define XA_STORE_FILE "profiles.db"

struct xa_retention {
  uint64_t max_bytes;
  int64_t max_age_ns; /* Since arrival: senders' clocks are not trusted. */
};

struct xa_store_status {
  int64_t bytes;
  int64_t expired, evicted; /* Uploads dropped for age and for room, since the store was opened. */
  bool writable;            /* False from a failed write until one succeeds. */
};

struct xa_store;

/* Creates the folder and the file if need be. Fails, having changed nothing, if another server is
 * using the folder, or the file is not ours or comes from a newer release. */
struct xa_store *xa_store_open(const char *folder, struct xa_retention retention,
                               struct xa_fault *fault);
void xa_store_close(struct xa_store *store);

/* True once the upload is on disk and in every queue. One that is already there, as after a
 * sender's retry, is not added again, and sets `repeated`. */
bool xa_store_add(struct xa_store *store, const struct xa_upload *upload, bool *repeated,
                  struct xa_fault *fault);

/* Drops what has grown too old, and finds out whether a full disk has room again. To be called
 * about once a second. */
void xa_store_maintain(struct xa_store *store);

struct xa_store_status xa_store_status(struct xa_store *store);

/* Sleeps until the monotonic deadline. False, at once, after xa_store_wake(). */
bool xa_store_sleep(struct xa_store *store, int64_t deadline_ns);

/* Ends every wait on the store and its queues, now and later: the server is stopping. */
void xa_store_wake(struct xa_store *store);
