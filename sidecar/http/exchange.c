#include "sidecar/http/exchange.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "settings/parse.h"

enum { HEADER_ROOM = 32 * 1024, STACK_SIZE = 1 << 20 };

/* One for each connection, used by its requests in turn. */
struct exchange {
  struct xa_door *door;
  struct xa_watch watch;
  struct xa_incoming request;
  const struct xa_route *route;
  enum { AWAITING_HEADERS, READING_BODY, DISCARDING } stage;
};

static void count_reply(struct exchange *exchange, enum xa_status status) {
  atomic_fetch_add(&exchange->door->shared->replies[status], 1);
}

static void drop_body(struct exchange *exchange) {
  atomic_fetch_sub(&exchange->door->shared->body_bytes, exchange->request.body.size);
  xa_buffer_free(&exchange->request.body);
}

static enum MHD_Result send_reply(struct exchange *exchange) {
  struct xa_incoming *request = &exchange->request;
  if (!request->response) return MHD_NO;
  if (request->status == XA_UNAUTHORIZED) {
    xa_respond_header(request, "WWW-Authenticate", "Basic realm=\"xray-agent\"");
  }
  count_reply(exchange, request->status);
  enum MHD_Result result =
      MHD_queue_response(request->connection, request->status, request->response);
  MHD_destroy_response(request->response);
  request->response = NULL;
  return result;
}

static void refuse_body(struct exchange *exchange, const struct xa_fault *fault) {
  if (xa_watchdog_refuse(&exchange->door->shared->watchdog, &exchange->watch, fault)) {
    count_reply(exchange, fault->status);
    xa_log(XA_LOG_DEBUG, "refused a request: %s", fault->text);
  }
  drop_body(exchange);
  exchange->stage = DISCARDING;
}

static const char *match(const char *pattern, const char *path) {
  size_t length = strcspn(pattern, "*");
  bool matches = strncmp(pattern, path, length) == 0 && (pattern[length] || !path[length]);
  return matches ? path + length : NULL;
}

/* A route for the path with another method is returned only if there is no better. */
static const struct xa_route *find_route(const struct xa_routes *table, const char *method,
                                         struct xa_incoming *request) {
  const struct xa_route *for_another_method = NULL;
  for (; table->rows; table++) {
    for (const struct xa_route *route = table->rows; route->path; route++) {
      request->rest = match(route->path, request->path);
      if (!request->rest) continue;
      request->context = table->context;
      if (strcmp(route->method, method) == 0) return route;
      if (!for_another_method && *request->rest == '\0') for_another_method = route;
    }
  }
  return for_another_method;
}

static uint64_t announced_size(const struct xa_incoming *request) {
  const char *length = xa_incoming_header(request, "Content-Length");
  uint64_t size = 0;
  return !length || xa_parse_count(length, &size) ? size : UINT64_MAX;
}

static bool has_body(const struct xa_incoming *request) {
  return announced_size(request) > 0 || xa_incoming_header(request, "Transfer-Encoding");
}

static bool fail_for_size(struct xa_fault *fault) {
  return xa_fail(fault, XA_TOO_LARGE, "a request may have at most %d MiB", XA_LARGEST_BODY >> 20);
}

static bool admit(struct exchange *exchange, const char *method, struct xa_fault *fault) {
  struct xa_incoming *request = &exchange->request;
  if (strcmp(method, "HEAD") == 0) method = "GET";
  const struct xa_route *route = find_route(exchange->door->shared->tables, method, request);
  exchange->route = route;
  if (!(route && route->is_public) && !xa_access_check(&exchange->door->access, request, fault)) {
    return false;
  }
  if (!route) return xa_fail(fault, XA_NOT_FOUND, "there is nothing at %.200s", request->path);
  if (strcmp(route->method, method) != 0) {
    return xa_fail(fault, XA_WRONG_METHOD, "%.200s takes only %s", request->path, route->method);
  }
  if (strcmp(method, "POST") != 0 && has_body(request)) {
    return xa_fail(fault, XA_BAD_REQUEST, "only a POST may have a body");
  }
  return announced_size(request) <= XA_LARGEST_BODY || fail_for_size(fault);
}

static enum MHD_Result take_headers(struct exchange *exchange, const char *method) {
  struct xa_incoming *request = &exchange->request;
  struct xa_fault fault;
  exchange->stage = READING_BODY;
  if (admit(exchange, method, &fault)) return MHD_YES;
  if (has_body(request) && !xa_incoming_header(request, "Expect")) {
    refuse_body(exchange, &fault);
    return MHD_YES;
  }
  if (!xa_watchdog_handling(&exchange->door->shared->watchdog, &exchange->watch)) return MHD_NO;
  xa_respond_fault(request, &fault);
  if (fault.status == XA_WRONG_METHOD) xa_respond_header(request, "Allow", exchange->route->method);
  return send_reply(exchange);
}

/* Memory is charged as bytes come, so a client cannot hold any by announcing them. */
static bool take_bytes(struct exchange *exchange, const char *bytes, size_t size,
                       struct xa_fault *fault) {
  struct xa_buffer *body = &exchange->request.body;
  atomic_size_t *charged = &exchange->door->shared->body_bytes;
  if (size > XA_LARGEST_BODY - body->size) return fail_for_size(fault);
  if (atomic_fetch_add(charged, size) + size <= XA_BODIES_AT_ONCE &&
      xa_buffer_append(body, bytes, size)) {
    return true;
  }
  atomic_fetch_sub(charged, size);
  return xa_fail(fault, XA_UNAVAILABLE, "too many uploads are arriving at once; try again");
}

static enum MHD_Result dispatch(struct exchange *exchange) {
  if (!xa_watchdog_handling(&exchange->door->shared->watchdog, &exchange->watch)) return MHD_NO;
  if (!xa_access_sign_in(&exchange->door->access, &exchange->request)) {
    exchange->route->handle(&exchange->request);
  }
  drop_body(exchange);
  return send_reply(exchange);
}

static enum MHD_Result on_progress(void *door, struct MHD_Connection *connection, const char *path,
                                   const char *method, const char *version, const char *bytes,
                                   size_t *size, void **request_context) {
  (void)door, (void)version;
  struct exchange *exchange = *request_context;
  if (!exchange) return MHD_NO;
  if (exchange->stage == AWAITING_HEADERS) {
    exchange->request = (struct xa_incoming){.path = path, .connection = connection};
    return take_headers(exchange, method);
  }
  if (*size == 0) return dispatch(exchange);
  struct xa_fault fault;
  if (exchange->stage == READING_BODY && !take_bytes(exchange, bytes, *size, &fault)) {
    refuse_body(exchange, &fault);
  }
  *size = 0;
  return MHD_YES;
}

static void *on_first_line(void *door, const char *target, struct MHD_Connection *connection) {
  (void)door, (void)target;
  struct exchange *exchange =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
  if (!exchange) return NULL;
  exchange->stage = AWAITING_HEADERS;
  xa_watchdog_reading(&exchange->door->shared->watchdog, &exchange->watch);
  return exchange;
}

static void on_end(void *door, struct MHD_Connection *connection, void **request_context,
                   enum MHD_RequestTerminationCode reason) {
  (void)door, (void)connection;
  struct exchange *exchange = *request_context;
  if (!exchange) return;
  if (reason == MHD_REQUEST_TERMINATED_CLIENT_ABORT) {
    struct xa_fault fault;
    xa_fail(&fault, XA_BAD_REQUEST, "the request was cut short");
    refuse_body(exchange, &fault);
  }
  drop_body(exchange);
  xa_watchdog_idle(&exchange->door->shared->watchdog, &exchange->watch);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode event) {
  struct xa_door *door = context;
  struct exchange *exchange = *socket_context;
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    exchange = *socket_context = xa_alloc(sizeof *exchange);
    if (!exchange) return;
    exchange->door = door;
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    xa_watchdog_add(&door->shared->watchdog, &exchange->watch, socket);
  } else if (exchange) {
    xa_watchdog_remove(&door->shared->watchdog, &exchange->watch);
    drop_body(exchange);
    xa_free(exchange);
  }
}

struct MHD_Daemon *xa_exchanges_serve(struct xa_door *door, int socket) {
  /* Longer than the watchdog's, so it ends only clients that have stopped reading their reply. */
  unsigned idle_seconds = (unsigned)(door->shared->watchdog.timeout_ns / XA_SECOND) + 10;
  return MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
      on_progress, door,                                           //
      MHD_OPTION_LISTEN_SOCKET, socket,                            //
      MHD_OPTION_CONNECTION_LIMIT, (unsigned)XA_MOST_CONNECTIONS,  //
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_ROOM,     //
      MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_SIZE,            //
      MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,                 //
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, door,           //
      MHD_OPTION_URI_LOG_CALLBACK, on_first_line, door,            //
      MHD_OPTION_NOTIFY_COMPLETED, on_end, door, MHD_OPTION_END);
}
