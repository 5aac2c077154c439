#include "exporter/backends/datadog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "exporter/backends/utc.h"
#include "exporter/backends/view.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

enum { LONGEST_TAG = 200, FRAMING_BYTES = 512 };

static bool relabel(struct xa_text_label *label, int64_t number) {
  (void)number;
  if (strcmp(label->key, XA_LABEL_THREAD_NAME) != 0) return false;
  memcpy(label->key, "thread_name", sizeof "thread_name");
  return *label->text;
}

static const struct xa_view ddprof_view = {
    .columns =
        {
            {XA_TYPE_CPU_SAMPLES, "cpu-samples", "count"},
            {XA_TYPE_CPU_TIME, "cpu-time", "nanoseconds"},
            {XA_TYPE_ALLOC_SAMPLES, "alloc-samples", "count"},
            {XA_TYPE_ALLOC_SIZE, "alloc-space", "bytes"},
            {XA_TYPE_HEAP_LIVE_SAMPLES, "inuse-objects", "count"},
            {XA_TYPE_HEAP_LIVE_SIZE, "inuse-space", "bytes"},
        },
    .period_type = "cpu-time",
    .period_unit = "nanoseconds",
    .most_samples = SIZE_MAX,
    .most_frames = 1024,
    /* Datadog skips a larger profile in silence; whether before or after gunzip is not known. */
    .most_bytes = 10 << 20,
    .relabel = relabel,
};

/* Commas separate tags and have no escape. Interning mends bytes that are not UTF-8. */
static void append_tag(struct xa_buffer *json, struct xa_profile *strings, const char *tag) {
  char cut[LONGEST_TAG + 1];
  (void)snprintf(cut, sizeof cut, "%s", tag);
  const char *text = xa_profile_text(strings, xa_profile_intern(strings, cut));
  json->failed |= *tag && !*text;
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') xa_buffer_append(json, "\\", 1);
    xa_buffer_append(json, *text == ',' || (unsigned char)*text <= ' ' ? "_" : text, 1);
  }
}

static bool write_event(struct xa_buffer *json, const struct xa_profile *profile,
                        const char *const *tags) {
  struct xa_profile *strings = xa_profile_new();
  if (!strings) return false;
  char start[XA_UTC_SIZE];
  char end[XA_UTC_SIZE];
  xa_format_utc(profile->time_ns, start);
  xa_format_utc((int64_t)((uint64_t)profile->time_ns + (uint64_t)profile->duration_ns), end);
  xa_buffer_printf(json,
                   "{\"version\":\"4\",\"family\":\"native\",\"start\":\"%s\",\"end\":\"%s\","
                   "\"attachments\":[\"profile.pprof\"],\"info\":{},\"tags_profiler\":\"",
                   start, end);
  for (size_t i = 0; tags[i]; i++) {
    if (i) xa_buffer_append(json, ",", 1);
    append_tag(json, strings, tags[i]);
  }
  xa_profile_free(strings);
  return xa_buffer_printf(json, "\"}");
}

static void append_part(struct xa_buffer *body, const char *boundary, const char *name,
                        const char *filename, const char *type, const struct xa_buffer *content) {
  xa_buffer_printf(body,
                   "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n"
                   "Content-Type: %s\r\n\r\n",
                   boundary, name, filename, type);
  xa_buffer_append(body, content->data, content->size);
  xa_buffer_printf(body, "\r\n");
}

/* Built here and not by libcurl, so that the queue holds plain bytes and libcurl loads later. */
static bool write_form(struct xa_parcel *parcel, const struct xa_buffer *event,
                       const struct xa_buffer *pprof) {
  /* The pprof does not hold its own hash, and the event holds no line break. */
  char boundary[32];
  (void)snprintf(boundary, sizeof boundary, "xray-agent-%016" PRIx64,
                 xa_hash_bytes(0, pprof->data, pprof->size));
  (void)snprintf(parcel->content_type, sizeof parcel->content_type,
                 "multipart/form-data; boundary=%s", boundary);
  struct xa_buffer *body = &parcel->bodies[parcel->count++];
  if (!XA_RESERVE(body->data, body->capacity, event->size + pprof->size + FRAMING_BYTES))
    return false;
  append_part(body, boundary, "event", "event.json", "application/json", event);
  append_part(body, boundary, "profile.pprof", "profile.pprof", "application/octet-stream", pprof);
  return xa_buffer_printf(body, "--%s--\r\n", boundary);
}

bool xa_xray_pack(const struct xa_profile *profile, const char *const *tags,
                  struct xa_parcel *parcel) {
  struct xa_buffer event = {0};
  struct xa_buffer pprof = {0};
  bool packed = write_event(&event, profile, tags) && xa_pprof_encode(profile, &pprof) &&
                write_form(parcel, &event, &pprof);
  xa_buffer_free(&event);
  xa_buffer_free(&pprof);
  return packed;
}

bool xa_datadog_pack(const struct xa_profile *profile, const char *const *tags,
                     struct xa_parcel *parcel) {
  struct xa_profile *view = xa_view_apply(&ddprof_view, profile);
  bool packed = view && (!view->sample_type_count || xa_xray_pack(view, tags, parcel));
  xa_profile_free(view);
  return packed;
}
