/* What the store's files share. There is one connection for writing, under `writing`; each reader
 * opens its own, and the write-ahead log keeps the two from waiting for each other. */
#pragma once

#include <limits.h>
#include <pthread.h>

#include "sidecar/store/queue.h"
#include "sidecar/store/sql.h"
#include "sidecar/store/store.h"

struct xa_queue {
  struct xa_store *store;
  char *name;
  bool in_use;
  int64_t next_warning_ns;

  /* A forwarder moves `now` on even if the disk is too full to record it; `saved` catches up with
   * the next commit. `staged` is what the open transaction will make of both. */
  struct xa_queue_state {
    int64_t position; /* Every upload with an id up to this one is dealt with. */
    int64_t progress; /* Requests that are done, of those that carry the next one. */
    int64_t sent, refused, skipped, dropped;
  } now, staged, saved;

  struct xa_queue *next;
};

struct xa_store {
  char path[PATH_MAX];
  int folder; /* Holds the lock that keeps a second server out. */
  struct xa_retention retention;

  pthread_mutex_t writing; /* Taken before `lock`. Guards the next four. */
  struct xa_sql sql;
  struct xa_queue *queues;
  struct xa_store_status staged;
  int64_t last_failure_ns;

  pthread_mutex_t lock; /* Never held across I/O. Guards the rest. */
  pthread_cond_t changed;
  struct xa_pending *pending;
  struct xa_store_status status;
  int64_t newest_upload;
  bool woken;
};

/* A transaction. Context: `writing` held. If the commit fails, nothing has changed. */
void xa_store_begin(struct xa_store *store);
bool xa_store_commit(struct xa_store *store, struct xa_fault *fault);

/* Sleeps until there is an upload after `id`, or the deadline. False after xa_store_wake(). */
bool xa_store_await(struct xa_store *store, int64_t id, int64_t deadline_ns);

/* Drops the oldest uploads until the limits hold. Context: in a transaction. True if it stopped
 * short, to keep the transaction small. */
bool xa_retention_apply(struct xa_store *store);

/* Lowers the size limit to what the file system could ever hold. */
void xa_retention_fit_disk(struct xa_store *store);

void xa_queue_warn_of_drop(struct xa_queue *queue);
void xa_queues_load(struct xa_store *store);
void xa_queues_save(struct xa_store *store);
void xa_queues_free(struct xa_store *store);
