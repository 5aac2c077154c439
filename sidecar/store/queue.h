/* A destination's queue is a position in the one ordered list of uploads. So an upload joins every
 * queue in the commit that stores it, and takes room once however many destinations want it. */
#pragma once

#include "sidecar/store/store.h"

struct xa_queue;

struct xa_queue_status {
  int64_t waiting, sent, refused, skipped;
  int64_t dropped; /* By retention, before they could be sent. */
};

/* Resumes the queue of that name. A new one starts with the next upload. Valid as long as the
 * store. One thread at a time may take from a queue. */
struct xa_queue *xa_queue_open(struct xa_store *store, const char *name, struct xa_fault *fault);

/* Warns of each queue that has uploads waiting and has not been opened. */
void xa_queue_warn_of_abandoned(struct xa_store *store);

/* Sleeps until the queue may have something. False, at once, after xa_store_wake(). */
bool xa_queue_await(struct xa_queue *queue);

/* The upload at the head, which stays there until it is settled. Summaries are left out. */
struct xa_queued {
  int64_t id;      /* 0 if the queue is empty. */
  size_t progress; /* From xa_queue_advance(). */
  struct xa_upload upload;
  bool is_profile[XA_MOST_ATTACHMENTS];
  void *blocks[8 + 2 * XA_MOST_ATTACHMENTS]; /* What `upload` points into. */
  size_t block_count;
};

bool xa_queue_peek(struct xa_queue *queue, struct xa_queued *head, struct xa_fault *fault);
void xa_queued_free(struct xa_queued *head);

/* Records how many of the requests that carry an upload are done, so none is sent twice. */
void xa_queue_advance(struct xa_queue *queue, const struct xa_queued *head);

enum xa_fate {
  XA_FATE_SENT,
  XA_FATE_REFUSED, /* For good. */
  XA_FATE_SKIPPED, /* It holds nothing that the destination takes. */
};

/* Takes the upload off the queue. One that retention took meanwhile stays counted as dropped. */
void xa_queue_settle(struct xa_queue *queue, const struct xa_queued *head, enum xa_fate fate);

struct xa_queue_status xa_queue_status(struct xa_queue *queue);
