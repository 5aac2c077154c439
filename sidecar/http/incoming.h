/* What a route's handler sees: a whole request, already let in, to answer exactly once. Each
 * connection has its own thread, so a handler may block. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "sidecar/fault/fault.h"

struct xa_incoming {
  const char *path;
  const char *rest; /* What the route's `*` matched. */
  struct xa_buffer body;
  void *context; /* Of the route's table. */

  struct MHD_Connection *connection;
  struct MHD_Response *response;
  enum xa_status status;
};

/* Both are NULL if absent. Parameters come from the query string, decoded. */
const char *xa_incoming_header(const struct xa_incoming *request, const char *name);
const char *xa_incoming_parameter(const struct xa_incoming *request, const char *name);

/* Leaves `value` alone if the parameter is absent or empty. */
bool xa_incoming_count(const struct xa_incoming *request, const char *name, int64_t most,
                       int64_t *value, struct xa_fault *fault);

/* Takes the buffer's bytes and leaves it empty. If it has failed, the reply is an error instead. */
void xa_respond(struct xa_incoming *request, const char *content_type, struct xa_buffer *body);

/* `body` must last as long as the program. */
void xa_respond_static(struct xa_incoming *request, const char *content_type, const void *body,
                       size_t size);

/* Takes the reference. NULL is taken for lack of memory. */
void xa_respond_json(struct xa_incoming *request, json_t *body);

/* The same for one piece of an answer that is too long to build as a tree. */
void xa_append_json(struct xa_buffer *text, json_t *value);

/* {"error": text} */
void xa_respond_fault(struct xa_incoming *request, const struct xa_fault *fault);

/* Call after one of the above. Replaces the header if it is there, as these always are:
 * Cache-Control, and a Content-Security-Policy that allows nothing. */
void xa_respond_header(struct xa_incoming *request, const char *name, const char *value);
