#include "exporter/backends/pyroscope.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "exporter/backends/view.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* The server's default limits. Its rate limit never lets more than 2 MiB through at once. */
enum { MOST_SAMPLES = 16000, MOST_FRAMES = 1000, MOST_BYTES = 1536 << 10, MOST_SERIES_LABELS = 30 };

/* A sample's labels join those of its series, and the server adds a few of its own. */
enum { MOST_LABELS = MOST_SERIES_LABELS - XA_VIEW_MOST_LABELS - 2 };

/* Fields of PushRequest, RawProfileSeries, LabelPair and RawSample. */
enum {
  REQUEST_SERIES = 1,
  SERIES_LABELS = 1,
  SERIES_SAMPLES = 2,
  PAIR_NAME = 1,
  PAIR_VALUE = 2,
  SAMPLE_PROFILE = 1
};

/* Respells a key as Prometheus wants it. False if nothing is left, or it is one of the server's. */
static bool mend_key(char *key) {
  for (char *next = key; *next; next++) {
    if (!strchr(next == key ? LETTERS : LETTERS "0123456789", *next)) *next = '_';
  }
  return *key && strncmp(key, "__", 2) != 0;
}

/* Each value of a label is a series of its own, except for span_id, so thread names stay out. */
static bool relabel(struct xa_text_label *label, int64_t number) {
  if (strcmp(label->key, XA_LABEL_ROOT_SPAN_ID) == 0 && number) {
    memcpy(label->key, "span_id", sizeof "span_id");
    (void)snprintf(label->text, sizeof label->text, "%016" PRIx64, (uint64_t)number);
    return true;
  }
  return *label->text && strcmp(label->key, XA_LABEL_THREAD_NAME) != 0 && mend_key(label->key);
}

static const struct series {
  const char *name;
  struct xa_view view; /* Without the limits, which they share. */
} all_series[XA_PARCEL_MOST_BODIES] = {
    {"wall",
     {.columns = {{XA_TYPE_CALLS, "calls", "count"}, {XA_TYPE_WALL_TIME, "wall", "nanoseconds"}},
      .period_type = "wall",
      .period_unit = "nanoseconds"}},
    {"process_cpu",
     {.columns = {{XA_TYPE_CPU_SAMPLES, "samples", "count"},
                  {XA_TYPE_CPU_TIME, "cpu", "nanoseconds"}},
      .period_type = "cpu",
      .period_unit = "nanoseconds"}},
    {"memory",
     {.columns = {{XA_TYPE_ALLOC_SAMPLES, "alloc_objects", "count"},
                  {XA_TYPE_ALLOC_SIZE, "alloc_space", "bytes"},
                  {XA_TYPE_HEAP_LIVE_SAMPLES, "inuse_objects", "count"},
                  {XA_TYPE_HEAP_LIVE_SIZE, "inuse_space", "bytes"}},
      .period_type = "space",
      .period_unit = "bytes"}},
};

/* Every field of the request is a length and its bytes. */
static void put_field(struct xa_buffer *out, int field, const void *bytes, size_t size) {
  uint8_t head[11] = {(uint8_t)(field << 3 | 2)};
  size_t length = 1;
  size_t rest = size;
  for (; rest >= 0x80; rest >>= 7) head[length++] = (uint8_t)(rest | 0x80);
  head[length++] = (uint8_t)rest;
  xa_buffer_append(out, head, length);
  xa_buffer_append(out, bytes, size);
}

/* Frees `message`. */
static void put_message(struct xa_buffer *out, int field, struct xa_buffer *message) {
  out->failed |= message->failed;
  put_field(out, field, message->data, message->size);
  xa_buffer_free(message);
}

struct labels {
  struct xa_buffer *series;
  struct xa_profile *strings; /* Interning mends bytes that are not UTF-8. */
  xa_string keys[MOST_LABELS];
  size_t count;
};

/* The server refuses a key that repeats, so the first wins. */
static void put_label(struct labels *labels, const char *key, const char *value) {
  xa_string id = xa_profile_intern(labels->strings, key);
  for (size_t i = 0; i < labels->count; i++) {
    if (labels->keys[i] == id) return;
  }
  if (labels->count == MOST_LABELS) {
    XA_WARN_ONCE("Pyroscope takes no more than %d labels: %s and later tags are left out",
                 MOST_LABELS, key);
    return;
  }
  labels->keys[labels->count++] = id;
  value = xa_profile_text(labels->strings, xa_profile_intern(labels->strings, value));
  struct xa_buffer pair = {.failed = !id || !*value};
  put_field(&pair, PAIR_NAME, key, strlen(key));
  put_field(&pair, PAIR_VALUE, value, strlen(value));
  put_message(labels->series, SERIES_LABELS, &pair);
}

static void put_tag(struct labels *labels, const char *tag) {
  const char *colon = strchr(tag, ':');
  if (!colon || !colon[1]) return;
  struct xa_text_label label;
  (void)snprintf(label.key, sizeof label.key, "%.*s", (int)(colon - tag), tag);
  (void)snprintf(label.text, sizeof label.text, "%s", colon + 1);
  /* These would start a series with each upload, or each run. */
  if (strcmp(label.key, "profile_seq") == 0 || strcmp(label.key, "runtime-id") == 0) return;
  if (strcmp(label.key, "service") == 0) {
    put_label(labels, "service_name", label.text);
  } else if (mend_key(label.key)) {
    put_label(labels, label.key, label.text);
  }
}

static bool write_request(struct xa_buffer *body, const char *name, struct xa_profile *view,
                          const char *const *tags) {
  struct xa_buffer pprof = {0};
  struct xa_buffer sample = {.failed = !xa_pprof_encode(view, &pprof)};
  put_message(&sample, SAMPLE_PROFILE, &pprof);

  struct xa_buffer series = {0};
  struct labels labels = {.series = &series, .strings = view};
  put_label(&labels, "__name__", name);
  put_label(&labels, "__delta__", "false"); /* Or allocations are taken for running totals. */
  for (size_t i = 0; tags[i]; i++) {
    if (strncmp(tags[i], "service:", strlen("service:")) == 0) put_tag(&labels, tags[i]);
  }
  put_label(&labels, "service_name", "unknown_service");
  for (size_t i = 0; tags[i]; i++) put_tag(&labels, tags[i]);
  put_message(&series, SERIES_SAMPLES, &sample);
  put_message(body, REQUEST_SERIES, &series);
  return !body->failed;
}

bool xa_pyroscope_pack(const struct xa_profile *profile, const char *const *tags,
                       struct xa_parcel *parcel) {
  memcpy(parcel->content_type, "application/proto", sizeof "application/proto");
  bool packed = true;
  for (size_t i = 0; packed && i < XA_LENGTH(all_series); i++) {
    struct xa_view rules = all_series[i].view;
    rules.most_samples = MOST_SAMPLES;
    rules.most_frames = MOST_FRAMES;
    rules.most_bytes = MOST_BYTES;
    rules.relabel = relabel;
    struct xa_profile *view = xa_view_apply(&rules, profile);
    packed = view && (!view->sample_count || write_request(&parcel->bodies[parcel->count++],
                                                           all_series[i].name, view, tags));
    xa_profile_free(view);
  }
  return packed;
}
