#include "sidecar/http/incoming.h"

#include <inttypes.h>
#include <microhttpd.h>

#include "base/memory.h"
#include "settings/parse.h"

const char *xa_incoming_header(const struct xa_incoming *request, const char *name) {
  return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *xa_incoming_parameter(const struct xa_incoming *request, const char *name) {
  return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool xa_incoming_count(const struct xa_incoming *request, const char *name, int64_t most,
                       int64_t *value, struct xa_fault *fault) {
  const char *text = xa_incoming_parameter(request, name);
  if (!text || !*text) return true;
  uint64_t count;
  if (!xa_parse_count(text, &count) || count > (uint64_t)most) {
    return xa_fail(fault, XA_BAD_REQUEST,
                   "%s must be a whole number up to %" PRId64 ", not '%.60s'", name, most, text);
  }
  *value = (int64_t)count;
  return true;
}

void xa_respond_header(struct xa_incoming *request, const char *name, const char *value) {
  if (!request->response) return;
  const char *old = MHD_get_response_header(request->response, name);
  if (old) MHD_del_response_header(request->response, name, old);
  MHD_add_response_header(request->response, name, value);
}

static void respond(struct xa_incoming *request, const char *content_type,
                    struct MHD_Response *response) {
  if (request->response) MHD_destroy_response(request->response);
  request->response = response;
  request->status = XA_OK;
  xa_respond_header(request, "Content-Type", content_type);
  xa_respond_header(request, "X-Content-Type-Options", "nosniff");
  xa_respond_header(request, "Content-Security-Policy",
                    "default-src 'none'; frame-ancestors 'none'");
  xa_respond_header(request, "Referrer-Policy", "no-referrer");
  xa_respond_header(request, "Cache-Control", "no-store");
}

void xa_respond_static(struct xa_incoming *request, const char *content_type, const void *body,
                       size_t size) {
  respond(request, content_type,
          MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_PERSISTENT));
}

void xa_respond(struct xa_incoming *request, const char *content_type, struct xa_buffer *body) {
  if (body->failed) {
    static const char no_memory[] = "{\"error\":\"the server is out of memory\"}";
    xa_respond_static(request, "application/json", no_memory, sizeof no_memory - 1);
    request->status = XA_UNAVAILABLE;
  } else {
    respond(request, content_type,
            MHD_create_response_from_buffer_with_free_callback(body->size, body->data, xa_free));
    if (request->response) body->data = NULL;
  }
  xa_buffer_free(body);
}

static int append_json(const char *text, size_t size, void *buffer) {
  return xa_buffer_append(buffer, text, size) ? 0 : -1;
}

void xa_append_json(struct xa_buffer *text, json_t *value) {
  size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(15);
  if (json_dump_callback(value, append_json, text, flags) != 0) text->failed = true;
  json_decref(value);
}

void xa_respond_json(struct xa_incoming *request, json_t *body) {
  struct xa_buffer text = {0};
  xa_append_json(&text, body);
  xa_buffer_append(&text, "\n", 1);
  xa_respond(request, "application/json", &text);
}

void xa_respond_fault(struct xa_incoming *request, const struct xa_fault *fault) {
  xa_respond_json(request, json_pack("{ss}", "error", fault->text));
  request->status = fault->status;
}
