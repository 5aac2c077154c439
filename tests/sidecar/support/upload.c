#include "tests/sidecar/support/upload.h"

#include <inttypes.h>
#include <string.h>
#include <zstd.h>

#include "base/hash.h"
#include "exporter/backends/utc.h"
#include "exporter/pprof/encode.h"
#include "exporter/pprof/gzip.h"

#define MINUTE (60 * XA_SECOND)

static struct xt_bytes keep(struct xa_buffer *buffer) {
  cr_assert_not(buffer->failed);
  char *copy = xt_alloc(buffer->size + 1);
  struct xt_bytes bytes = {memcpy(copy, buffer->data, buffer->size), buffer->size};
  xa_buffer_free(buffer);
  return bytes;
}

struct xt_bytes xt_text(const char *text) {
  return (struct xt_bytes){text, strlen(text)};
}

struct xt_bytes xt_pack(struct xt_bytes plain, enum xt_packing packing) {
  if (packing == XT_PLAIN) return plain;
  if (packing == XT_ZSTD) {
    size_t room = ZSTD_compressBound(plain.size);
    char *packed = xt_alloc(room);
    return (struct xt_bytes){packed, ZSTD_compress(packed, room, plain.data, plain.size, 1)};
  }
  struct xa_buffer packed = {0};
  struct xa_gzip_writer *writer = xa_gzip_open(&packed);
  xa_gzip_write(writer, plain.data, plain.size);
  cr_assert(xa_gzip_close(writer));
  return keep(&packed);
}

struct xt_bytes xt_form(const struct xt_form_part *parts) {
  struct xa_buffer body = {0};
  for (; parts->name; parts++) {
    xa_buffer_printf(
        &body,
        "--XtBoundary\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n\r\n",
        parts->name, strcmp(parts->name, "event") == 0 ? "event.json" : parts->name);
    xa_buffer_append(&body, parts->content.data, parts->content.size);
    xa_buffer_printf(&body, "\r\n");
  }
  xa_buffer_printf(&body, "--XtBoundary--\r\n");
  return keep(&body);
}

static int64_t start_of(const struct xt_upload *upload) {
  return XT_EPOCH * XA_SECOND + upload->window * MINUTE;
}

static uint32_t add_frame(struct xa_profile *profile, const char *name) {
  struct xa_function function = {.name = xa_profile_intern(profile, name)};
  struct xa_line line = {.function = xa_profile_add_function(profile, &function)};
  return xa_profile_add_location(profile, 0, 0, &line, 1);
}

static const char *unit_of(const char *type) {
  if (strstr(type, "time") || strcmp(type, "cpu") == 0) return "nanoseconds";
  return strstr(type, "size") || strstr(type, "space") ? "bytes" : "count";
}

static void add_comments(struct xa_profile *profile, const struct xt_upload *upload) {
  if (!upload->is_foreign) {
    xa_profile_add_comment(profile, "service=%s", upload->service ? upload->service : "shop");
    xa_profile_add_comment(profile, "runtime_id=%s", upload->process ? upload->process : "a");
    xa_profile_add_comment(profile, "profile_seq=%d", upload->window);
    xa_profile_add_comment(profile, "agent_version=0.1.0");
  }
  if (upload->comment) xa_profile_add_comment(profile, "%s", upload->comment);
  if (!upload->padding) return;
  struct xa_buffer noise = {0};
  for (uint64_t i = 0; i < upload->padding / 8; i++) {
    xa_buffer_printf(&noise, "%016" PRIx64, xa_hash_mix(1, i));
  }
  xa_profile_intern(profile, noise.data);
  xa_buffer_free(&noise);
}

struct xt_bytes xt_make_pprof(const struct xt_upload *upload) {
  const char *const *usual =
      XT_LIST("calls", "wall-time", "cpu-samples", "cpu-time", "alloc-samples", "alloc-size",
              "heap-live-samples", "heap-live-size");
  struct xa_profile *profile = xa_profile_new();
  profile->time_ns = start_of(upload);
  profile->duration_ns = upload->is_instant ? 0 : MINUTE;
  int64_t values[16];
  for (const char *const *type = upload->types ? upload->types : usual; *type; type++) {
    values[xa_profile_add_type(profile, *type, unit_of(*type))] = upload->value ? upload->value : 1;
  }
  uint32_t stack[] = {add_frame(profile, "work"), add_frame(profile, "main")};
  xa_profile_add_sample(
      profile, &(struct xa_sample){.locations = stack, .location_count = 2, .values = values});
  add_comments(profile, upload);

  struct xa_buffer gzipped = {0};
  cr_assert(xa_pprof_encode(profile, &gzipped));
  xa_profile_free(profile);
  if (upload->packing == XT_GZIP) return keep(&gzipped);
  struct xa_buffer plain = {0};
  cr_assert_eq(xa_gunzip(gzipped.data, gzipped.size, SIZE_MAX, &plain), XA_GUNZIP_DONE);
  xa_buffer_free(&gzipped);
  return xt_pack(keep(&plain), upload->packing);
}

struct xt_bytes xt_make_event(const struct xt_upload *upload) {
  char start[XA_UTC_SIZE];
  char end[XA_UTC_SIZE];
  xa_format_utc(start_of(upload), start);
  xa_format_utc(start_of(upload) + (upload->is_instant ? 0 : MINUTE), end);
  return xt_text(xt_format(
      "{\"version\":\"4\",\"family\":\"native\",\"start\":\"%s\",\"end\":\"%s\","
      "\"attachments\":[\"profile.pprof\"],"
      "\"tags_profiler\":\"service:%s,runtime-id:%s,profile_seq:%d%s\"}",
      start, end, upload->service ? upload->service : "shop",
      upload->process ? upload->process : "a", upload->window, upload->tags ? upload->tags : ""));
}

struct xt_answer xt_post(const struct xt_sidecar *server, const char *headers,
                         struct xt_bytes body) {
  const char *head = xt_request_head(server, "POST", "/profiling/v1/input",
                                     xt_format("%sContent-Length: %zu\r\n", headers, body.size));
  int socket = xt_connect(server);
  if (xt_write(socket, head, strlen(head))) xt_write(socket, body.data, body.size);
  return xt_read_answer(socket);
}

struct xt_answer xt_send_upload(const struct xt_sidecar *server, const struct xt_upload *upload) {
  return xt_post(server, xt_format(XT_FORM_TYPE "%s", upload->headers ? upload->headers : ""),
                 xt_form(XT_PARTS({"event", xt_make_event(upload)},
                                  {"profile.pprof", xt_make_pprof(upload)})));
}

void xt_accepted(struct xt_answer answer) {
  cr_assert_eq(answer.status, 200, "the upload got %d: %s", answer.status, answer.body);
}
