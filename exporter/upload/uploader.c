#include "exporter/upload/uploader.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "exporter/fork/gate.h"
#include "exporter/http/libcurl.h"
#include "exporter/profile/names.h"
#include "exporter/upload/container.h"
#include "exporter/upload/files.h"
#include "exporter/upload/queue.h"
#include "exporter/upload/resolve.h"
#include "exporter/upload/tags.h"
#include "exporter/upload/trouble.h"
#include "settings/parse.h"

#define STEP (20 * XA_MILLISECOND)

/* The queue's part of the memory limit is one in QUEUE_SHARE. A profile that the collector fails on
 * MOST_SERVER_ERRORS times may be the cause, and must not hold up the others. */
enum { QUEUE_SHARE = 8, MOST_SERVER_ERRORS = 10, MOST_DOUBLINGS = 16 };

/* Beside the causes in replies, which are not negative. */
enum { CAUSE_TOO_SLOW = -1 };

struct xa_uploader {
  const struct xa_settings *settings;
  void (*after_load)(void); /* NULL once it has run. */
  uint64_t losses;
  struct xa_trouble file_trouble, upload_trouble;

  bool uploads, identified;
  struct xa_destination destination;
  struct xa_container_identity identity;

  struct xa_queue queue;
  struct xa_http http;
  bool sending;                     /* The first parcel is on its way. */
  unsigned failures, server_errors; /* In a row. */
  int64_t next_try_ns;
};

/* A proxy may speak it too. */
static bool may_use_tls(const struct xa_destination *destination) {
  return strncmp(destination->address.url, "https:", strlen("https:")) == 0 ||
         !(destination->direct || destination->address.local);
}

struct xa_uploader *xa_uploader_new(const struct xa_settings *settings, void (*after_load)(void)) {
  struct xa_uploader *self = xa_alloc(sizeof *self);
  if (!self) return NULL;
  self->settings = settings;
  self->uploads = xa_resolve_destination(settings, &self->destination);
  if (self->uploads && may_use_tls(&self->destination)) self->after_load = after_load;
  xa_fork_gate_install();
  return self;
}

bool xa_uploader_may_use_tls(const struct xa_uploader *uploader) {
  return uploader->uploads &&
         (may_use_tls(&uploader->destination) || xa_libcurl_load_needs_hosts_openssl());
}

void xa_uploader_free(struct xa_uploader *uploader) {
  if (!uploader) return;
  xa_uploader_suspend(uploader);
  while (uploader->queue.count) xa_queue_remove(&uploader->queue, 0);
  xa_destination_free(&uploader->destination);
  xa_free(uploader);
}

static bool write_file(struct xa_uploader *self, const struct xa_profile *profile) {
  const char *folder = self->settings->output_dir;
  int result = xa_write_profile_file(folder, self->settings->service, profile);
  if (result) {
    xa_log(xa_trouble_failed(&self->file_trouble, result, xa_monotonic_ns()),
           "cannot write a profile into %s (PROFILING_OUTPUT_DIR): %s", folder, strerror(-result));
  } else if (xa_trouble_succeeded(&self->file_trouble)) {
    xa_log(XA_LOG_INFO, "writing profiles into %s works again", folder);
  }
  return !result;
}

/* After a failed upload the cause has been named, and this would add nothing. */
static void report_overflow(struct xa_uploader *self) {
  enum xa_log_level level =
      self->upload_trouble.failing
          ? XA_LOG_DEBUG
          : xa_trouble_failed(&self->upload_trouble, CAUSE_TOO_SLOW, xa_monotonic_ns());
  xa_log(level, "%s is not keeping up: the oldest profiles are dropped",
         self->destination.address.name);
}

static void enqueue(struct xa_uploader *self, const struct xa_profile *profile,
                    uint64_t losses_if_dropped) {
  const struct xa_backend *backend = self->destination.backend;
  struct xa_queued item = {.losses_if_dropped = losses_if_dropped};
  const char **tags = xa_upload_tags(self->settings, profile);
  bool packed = tags && backend->pack(profile, tags, &item.parcel);
  xa_free((void *)tags);
  if (packed && item.parcel.count) {
    uint64_t losses =
        xa_queue_push(&self->queue, &item, xa_memory_limit() / QUEUE_SHARE, self->sending);
    if (losses) report_overflow(self);
    if (losses && !self->sending) self->server_errors = 0;
    self->losses += losses;
    return;
  }
  xa_parcel_free(&item.parcel);
  if (!packed) {
    self->losses += losses_if_dropped;
    XA_WARN_ONCE("no memory to upload a profile; raise PROFILING_MEMORY_LIMIT");
  } else if (self->settings->backend == XA_BACKEND_DATADOG) {
    XA_WARN_ONCE("nothing to upload: datadog takes only CPU and heap profiles, and neither is on");
  }
}

/* A profile reports earlier losses. If it is lost too, a later one must report them again. */
void xa_uploader_submit(struct xa_uploader *uploader, const struct xa_profile *profile) {
  uint64_t reported = 0;
  const char *comment = xa_profile_find_comment(profile, XA_KEY_LOST_PREFIX "profiles");
  if (comment) xa_parse_count(comment, &reported);
  if (uploader->settings->output_dir) {
    if (write_file(uploader, profile)) {
      reported = 0;
    } else {
      uploader->losses += uploader->uploads ? 1 : 1 + reported;
    }
  }
  if (uploader->uploads) enqueue(uploader, profile, 1 + reported);
}

static void report_failure(struct xa_uploader *self, const struct xa_reply *reply) {
  xa_trouble_report_upload(&self->upload_trouble, &self->destination, reply);
}

/* Doubles up to one period. The jitter keeps a fleet from coming back all at once. */
static int64_t backoff_ns(const struct xa_uploader *self) {
  int64_t period = self->settings->upload_period_ns;
  int64_t delay = XA_MIN(period, XA_SECOND) << XA_MIN(self->failures, MOST_DOUBLINGS);
  int64_t half = XA_MIN(delay, XA_MAX(period, XA_SECOND)) / 2;
  uint64_t random = xa_hash_mix((uint64_t)xa_monotonic_ns(), (uintptr_t)self);
  return half + (int64_t)(random % (uint64_t)half);
}

static uint64_t remove_first(struct xa_uploader *self) {
  self->server_errors = 0;
  return xa_queue_remove(&self->queue, 0);
}

static void conclude(struct xa_uploader *self, const struct xa_reply *reply) {
  self->sending = false;
  if (reply->outcome == XA_OUTCOME_SENT) {
    self->failures = 0;
    const char *address = self->destination.address.name;
    if (xa_trouble_succeeded(&self->upload_trouble)) {
      xa_log(XA_LOG_INFO, "uploading to %s works again", address);
    }
    struct xa_parcel *parcel = &self->queue.items[0].parcel;
    if (++parcel->sent == parcel->count) {
      xa_log(XA_LOG_DEBUG, "uploaded a profile to %s", address);
      remove_first(self);
    }
    return;
  }
  report_failure(self, reply);
  if (reply->outcome == XA_OUTCOME_RETRY) {
    int64_t backoff = backoff_ns(self);
    self->next_try_ns = xa_monotonic_ns() + XA_MAX(backoff, reply->retry_after_ns);
    self->failures++;
    self->server_errors += reply->status == 500;
  }
  if (reply->outcome == XA_OUTCOME_REFUSED || self->server_errors == MOST_SERVER_ERRORS) {
    self->losses += remove_first(self);
  }
}

static bool begin(struct xa_uploader *self, struct xa_reply *reply) {
  if (!self->identified) xa_container_identify("", &self->identity);
  self->identified = true;
  struct xa_container container = {self->identity.id, self->identity.entity_id,
                                   self->settings->external_env};
  struct xa_request request = xa_parcel_next_request(&self->queue.items[0].parcel, &container);
  self->sending = xa_destination_begin(&self->destination, &self->http, &request, reply);
  if (self->after_load && xa_libcurl_is_loaded()) {
    self->after_load();
    self->after_load = NULL;
  }
  return self->sending;
}

/* Works on the first parcel. False if an attempt failed, and is to be repeated. */
static bool step(struct xa_uploader *self, int64_t wait_ns) {
  struct xa_reply reply;
  if ((self->sending || begin(self, &reply)) && !xa_http_step(&self->http, wait_ns, &reply))
    return true;
  conclude(self, &reply);
  /* Between uploads the agent holds no descriptor. */
  if (reply.outcome != XA_OUTCOME_SENT || !self->queue.count) xa_http_close(&self->http);
  return reply.outcome != XA_OUTCOME_RETRY;
}

int64_t xa_uploader_pump(struct xa_uploader *uploader) {
  if (uploader->queue.count && xa_monotonic_ns() >= uploader->next_try_ns) step(uploader, STEP);
  return uploader->queue.count ? uploader->next_try_ns : XA_NEVER;
}

void xa_uploader_retry_now(struct xa_uploader *uploader) {
  uploader->next_try_ns = 0;
}

bool xa_uploader_drain(struct xa_uploader *uploader, int64_t deadline_ns) {
  xa_uploader_retry_now(uploader);
  while (uploader->queue.count) {
    int64_t left = deadline_ns - xa_monotonic_ns();
    if (left <= 0) {
      /* If uploads were failing already, that has been said. */
      struct xa_reply late = {.outcome = XA_OUTCOME_RETRY,
                              .cause = CAUSE_TOO_SLOW,
                              .message = "it did not answer in time"};
      if (!uploader->upload_trouble.failing) report_failure(uploader, &late);
      return false;
    }
    if (!step(uploader, XA_MIN(left, STEP))) break;
  }
  return !uploader->queue.count;
}

void xa_uploader_suspend(struct xa_uploader *uploader) {
  xa_http_close(&uploader->http);
  uploader->sending = false;
}

uint64_t xa_uploader_take_losses(struct xa_uploader *uploader) {
  uint64_t losses = uploader->losses;
  uploader->losses = 0;
  return losses;
}

/* Keeps what has been warned of, or every worker would repeat it. */
void xa_uploader_reset_in_child(struct xa_uploader *uploader) {
  if (xa_fork_gate_was_forced()) {
    uploader->queue.count = 0;
    uploader->http = (struct xa_http){0};
  }
  while (uploader->queue.count) xa_queue_remove(&uploader->queue, 0);
  xa_http_forget(&uploader->http);
  uploader->sending = uploader->identified = false;
  uploader->failures = uploader->server_errors = 0;
  uploader->next_try_ns = 0;
  uploader->losses = 0;
}
