#include "sidecar/forward/forwarder.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "sidecar/forward/shipment.h"
#include "sidecar/forward/target.h"

#define FIRST_BACKOFF (500 * XA_MILLISECOND)
#define LONGEST_BACKOFF (60 * XA_SECOND)
#define PAUSE_WHILE_STOPPING (100 * XA_MILLISECOND)

enum { MOST_HOPELESS_TRIES = 3 };

struct xa_forwarder {
  struct xa_target target;
  const char *const *tags;
  struct xa_store *store;
  struct xa_queue *queue;
  pthread_t thread;
  bool started;

  _Atomic int64_t deadline_ns; /* XA_NEVER until told to drain. */
  _Atomic uint64_t failures;
  atomic_bool failing;

  /* The thread's own. */
  struct xa_http http;
  int64_t backoff_ns;
  int64_t retry_after_ns; /* What the destination asked for. */
  int last_refusal;
  int hopeless_tries; /* Of the upload at the head. */
};

static bool is_out_of_time(void *context) {
  struct xa_forwarder *forwarder = context;
  return xa_monotonic_ns() >= atomic_load(&forwarder->deadline_ns);
}

static void pause_while_stopping(void) {
  struct timespec pause = xa_timespec(PAUSE_WHILE_STOPPING);
  nanosleep(&pause, NULL);
}

static void back_off(struct xa_forwarder *forwarder) {
  int64_t ceiling = XA_MIN(XA_MAX(2 * forwarder->backoff_ns, FIRST_BACKOFF), LONGEST_BACKOFF);
  forwarder->backoff_ns = ceiling;
  /* The jitter keeps a fleet's sidecars from coming back all at once. */
  int64_t wait = ceiling / 2 + ceiling / 2000 * arc4random_uniform(1000);
  wait = XA_MAX(wait, forwarder->retry_after_ns);
  forwarder->retry_after_ns = 0;
  if (!xa_store_sleep(forwarder->store, xa_monotonic_ns() + wait)) pause_while_stopping();
}

static void note_failure(struct xa_forwarder *forwarder, const char *reason) {
  atomic_fetch_add(&forwarder->failures, 1);
  bool is_news = !atomic_exchange(&forwarder->failing, true);
  xa_log(is_news ? XA_LOG_WARN : XA_LOG_DEBUG, "cannot forward to %s, and will keep trying: %s",
         forwarder->target.name.data, reason);
}

static void note_answer(struct xa_forwarder *forwarder, const struct xa_reply *reply) {
  const char *name = forwarder->target.name.data;
  forwarder->backoff_ns = 0;
  if (atomic_exchange(&forwarder->failing, false)) xa_log(XA_LOG_INFO, "%s answers again", name);
  if (reply->outcome == XA_OUTCOME_SENT) return;
  xa_log(reply->cause == forwarder->last_refusal ? XA_LOG_DEBUG : XA_LOG_WARN,
         "%s refused an upload for good: %s", name, reply->message);
  forwarder->last_refusal = reply->cause;
}

/* A wrong key or address would have every upload refused. They can wait until it is mended. */
static bool is_worth_retrying(const struct xa_reply *reply) {
  int status = reply->status;
  bool blames_the_upload = status == 400 || (status > 405 && status != 407);
  return reply->outcome == XA_OUTCOME_RETRY ||
         (reply->outcome == XA_OUTCOME_REFUSED && !blames_the_upload);
}

/* False if the rest has to wait. */
static bool deliver(struct xa_forwarder *forwarder, struct xa_queued *head,
                    const struct xa_shipment *shipment) {
  enum xa_fate fate = shipment->count ? XA_FATE_SENT : XA_FATE_SKIPPED;
  while (head->progress < shipment->count) {
    struct xa_reply reply =
        xa_destination_post(&forwarder->target.destination, &forwarder->http,
                            &shipment->requests[head->progress], is_out_of_time, forwarder);
    if (is_worth_retrying(&reply)) {
      forwarder->retry_after_ns = reply.retry_after_ns;
      if (!is_out_of_time(forwarder)) note_failure(forwarder, reply.message);
      return false;
    }
    note_answer(forwarder, &reply);
    if (reply.outcome != XA_OUTCOME_SENT) fate = XA_FATE_REFUSED;
    if (++head->progress < shipment->count) xa_queue_advance(forwarder->queue, head);
  }
  xa_queue_settle(forwarder->queue, head, fate);
  return true;
}

/* Memory ran out, again and again, although the rest of the server had left it half. */
static bool will_never_fit(struct xa_forwarder *forwarder, const struct xa_queued *head) {
  size_t own = 0;
  for (size_t i = 0; i < head->upload.attachment_count; i++)
    own += head->upload.attachments[i].size;
  bool had_room = xa_memory_used() < own + xa_memory_limit() / 2;
  forwarder->hopeless_tries = had_room ? forwarder->hopeless_tries + 1 : 0;
  return forwarder->hopeless_tries >= MOST_HOPELESS_TRIES;
}

static bool forward(struct xa_forwarder *forwarder, struct xa_queued *head) {
  struct xa_fault fault;
  if (!xa_target_read_secrets(&forwarder->target, &fault)) {
    note_failure(forwarder, fault.text);
    return false;
  }
  struct xa_shipment shipment = {0};
  bool is_packed = xa_shipment_pack(&shipment, head, forwarder->target.destination.backend,
                                    forwarder->tags, &fault);
  bool is_delivered = is_packed && deliver(forwarder, head, &shipment);
  xa_shipment_free(&shipment);
  if (!is_packed && fault.status == XA_UNAVAILABLE && !will_never_fit(forwarder, head)) {
    note_failure(forwarder, fault.text);
    return false;
  }
  forwarder->hopeless_tries = 0;
  if (is_packed) return is_delivered;
  xa_log(XA_LOG_WARN, "cannot convert an upload for %s: %s", forwarder->target.name.data,
         fault.text);
  xa_queue_settle(forwarder->queue, head, XA_FATE_REFUSED);
  return true;
}

static void *run(void *context) {
  struct xa_forwarder *forwarder = context;
  while (!is_out_of_time(forwarder)) {
    /* Read first: a queue found empty after that will stay empty. */
    bool draining = atomic_load(&forwarder->deadline_ns) != XA_NEVER;
    struct xa_queued head;
    struct xa_fault fault;
    bool ok = xa_queue_peek(forwarder->queue, &head, &fault);
    if (!ok) {
      note_failure(forwarder, fault.text);
    } else if (head.id) {
      ok = forward(forwarder, &head);
    } else if (draining) {
      break;
    } else if (!xa_queue_await(forwarder->queue)) {
      pause_while_stopping();
    }
    xa_queued_free(&head);
    if (!ok) back_off(forwarder);
  }
  xa_http_close(&forwarder->http);
  return NULL;
}

struct xa_forwarder *xa_forwarder_new(const char *text, const char *const *tags,
                                      struct xa_fault *fault) {
  struct xa_forwarder *forwarder = xa_alloc(sizeof *forwarder);
  if (!forwarder) {
    xa_fail_for_memory(fault);
    return NULL;
  }
  forwarder->tags = tags;
  atomic_init(&forwarder->deadline_ns, XA_NEVER);
  if (xa_target_parse(&forwarder->target, text, fault)) return forwarder;
  xa_forwarder_free(forwarder);
  return NULL;
}

bool xa_forwarder_start(struct xa_forwarder *forwarder, struct xa_store *store,
                        struct xa_fault *fault) {
  forwarder->store = store;
  forwarder->queue = xa_queue_open(store, forwarder->target.name.data, fault);
  if (!forwarder->queue) return false;
  int error = pthread_create(&forwarder->thread, NULL, run, forwarder);
  forwarder->started = error == 0;
  return !error || xa_fail(fault, XA_SERVER_ERROR, "cannot start a thread: %s", strerror(error));
}

struct xa_forwarder_status xa_forwarder_status(struct xa_forwarder *forwarder) {
  return (struct xa_forwarder_status){.name = forwarder->target.name.data,
                                      .queue = xa_queue_status(forwarder->queue),
                                      .failures = atomic_load(&forwarder->failures),
                                      .failing = atomic_load(&forwarder->failing)};
}

void xa_forwarder_drain(struct xa_forwarder *forwarder, int64_t deadline_ns) {
  atomic_store(&forwarder->deadline_ns, deadline_ns);
}

void xa_forwarder_free(struct xa_forwarder *forwarder) {
  if (forwarder->started) {
    pthread_join(forwarder->thread, NULL);
    int64_t waiting = xa_queue_status(forwarder->queue).waiting;
    if (waiting > 0) {
      xa_log(XA_LOG_WARN, "%" PRId64 " uploads for %s stay on disk for the next start", waiting,
             forwarder->target.name.data);
    }
  }
  xa_target_free(&forwarder->target);
  xa_free(forwarder);
}
