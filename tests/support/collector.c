#include "tests/support/collector.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buffer.h"
#include "exporter/pprof/gzip.h"

enum { MAX_REQUESTS = 8192, MAX_REPLIES = 256 };

struct xt_server {
  int socket;
  const char *key;
  struct MHD_Daemon *daemon;
  atomic_uint releases;

  pthread_mutex_t lock; /* Guards the rest. */
  const struct xt_request *requests[MAX_REQUESTS];
  struct xt_reply replies[MAX_REPLIES], usual_reply;
  size_t request_count, replies_queued, replies_used;
};

/* A request that is still arriving. */
struct arrival {
  struct xt_request request;
  struct xa_buffer body, parts[XA_LENGTH(((struct xt_request *)0)->parts)];
  struct MHD_PostProcessor *parser;
};

static const char *copy(const char *text) {
  return text ? xt_format("%s", text) : NULL;
}

static enum MHD_Result keep_field(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
  struct xt_request *request = context;
  struct xt_field *fields = kind == MHD_HEADER_KIND ? request->headers : request->parameters;
  size_t *count = kind == MHD_HEADER_KIND ? &request->header_count : &request->parameter_count;
  if (*count == XA_LENGTH(request->headers)) abort();
  fields[(*count)++] = (struct xt_field){copy(name), copy(value ? value : "")};
  return MHD_YES;
}

static enum MHD_Result keep_part(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *filename, const char *content_type,
                                 const char *encoding, const char *data, uint64_t offset,
                                 size_t size) {
  (void)kind, (void)encoding;
  struct arrival *arrival = context;
  struct xt_request *request = &arrival->request;
  /* The parser may announce a part with no data, and then start again at offset 0. */
  const struct xt_part *last =
      request->part_count ? &request->parts[request->part_count - 1] : NULL;
  if (!last || (offset == 0 && (last->size > 0 || strcmp(last->name, name) != 0))) {
    if (request->part_count == XA_LENGTH(request->parts)) abort();
    request->parts[request->part_count++] =
        (struct xt_part){copy(name), copy(filename), copy(content_type), "", 0};
  }
  struct xa_buffer *contents = &arrival->parts[request->part_count - 1];
  if (!xa_buffer_append(contents, data, size)) abort();
  request->parts[request->part_count - 1].data = contents->data;
  request->parts[request->part_count - 1].size = contents->size;
  return MHD_YES;
}

static struct arrival *begin(struct MHD_Connection *connection, const char *method,
                             const char *path) {
  struct arrival *arrival = xt_alloc(sizeof *arrival);
  arrival->request.method = copy(method);
  arrival->request.path = copy(path);
  MHD_get_connection_values(connection, MHD_HEADER_KIND, keep_field, &arrival->request);
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, keep_field, &arrival->request);
  const char *type = xt_header(&arrival->request, "Content-Type");
  if (type && strstr(type, "multipart/form-data")) {
    arrival->parser = MHD_create_post_processor(connection, 65536, keep_part, arrival);
  }
  return arrival;
}

/* Makes the request visible to the test, and chooses its reply. */
static struct xt_reply finish(struct xt_server *server, struct arrival *arrival) {
  struct xt_request *request = &arrival->request;
  if (arrival->parser) MHD_destroy_post_processor(arrival->parser);
  request->body = arrival->body.data ? arrival->body.data : "";
  request->body_size = arrival->body.size;
  request->received_ns = xa_monotonic_ns();

  pthread_mutex_lock(&server->lock);
  struct xt_reply reply = server->replies_used < server->replies_queued
                              ? server->replies[server->replies_used++]
                              : server->usual_reply;
  if (!reply.status) reply.status = MHD_HTTP_OK;
  request->status = reply.hang || reply.drop ? 0 : reply.status;
  if (server->request_count == MAX_REQUESTS) abort();
  server->requests[server->request_count++] = request;
  pthread_mutex_unlock(&server->lock);
  return reply;
}

/* Context: the connection's own thread, which may therefore sleep. */
static enum MHD_Result answer(struct xt_server *server, struct MHD_Connection *connection,
                              struct arrival *arrival) {
  unsigned releases = server->releases; /* Read before the test can see the request. */
  struct xt_reply reply = finish(server, arrival);
  xt_sleep_ms(reply.delay_ms);
  while (reply.hang && server->releases == releases) xt_sleep_ms(10);
  if (reply.hang || reply.drop) return MHD_NO;

  const char *body = reply.body ? reply.body : "";
  struct MHD_Response *response =
      MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
  if (reply.header.name) MHD_add_response_header(response, reply.header.name, reply.header.value);
  enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
  MHD_destroy_response(response);
  return result;
}

static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **state) {
  (void)version;
  struct arrival *arrival = *state;
  if (!arrival) {
    *state = begin(connection, method, path);
    return MHD_YES;
  }
  if (*size == 0) return answer(server, connection, arrival);
  if (!xa_buffer_append(&arrival->body, data, *size)) abort();
  if (arrival->parser) MHD_post_process(arrival->parser, data, *size);
  *size = 0;
  return MHD_YES;
}

static void bind_tcp(struct xt_collector *collector, const char *scheme) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  cr_assert(bind(collector->server->socket, (struct sockaddr *)&address, size) == 0);
  cr_assert(getsockname(collector->server->socket, (struct sockaddr *)&address, &size) == 0);
  collector->port = ntohs(address.sin_port);
  collector->url = xt_format("%s://127.0.0.1:%d", scheme, collector->port);
}

static void bind_unix(struct xt_collector *collector) {
  const char *path = xt_socket_path();
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  memcpy(address.sun_path, path, strlen(path) + 1);
  cr_assert(bind(collector->server->socket, (struct sockaddr *)&address, sizeof address) == 0);
  collector->url = xt_format("unix://%s", path);
}

static void make_certificate(struct xt_collector *collector) {
  struct xt_run *run =
      xt_run("openssl", .args = XT_LIST("req", "-x509", "-newkey", "ec", "-pkeyopt",
                                        "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2",
                                        "-subj", "/CN=collector", "-addext",
                                        "subjectAltName=IP:127.0.0.1,DNS:localhost", "-keyout",
                                        "key.pem", "-out", "certificate.pem"));
  collector->certificate = xt_format("%s/certificate.pem", run->directory);
  collector->server->key = xt_read_file(xt_format("%s/key.pem", run->directory), NULL);
}

struct xt_collector *xt_collector_refusing(enum xt_transport transport) {
  struct xt_collector *collector = xt_alloc(sizeof *collector);
  struct xt_server *server = collector->server = xt_alloc(sizeof *server);
  pthread_mutex_init(&server->lock, NULL);
  if (transport == XT_TLS) make_certificate(collector);
  server->socket = socket(transport == XT_UNIX ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  cr_assert(server->socket >= 0);
  if (transport == XT_UNIX) {
    bind_unix(collector);
  } else {
    bind_tcp(collector, transport == XT_TLS ? "https" : "http");
  }
  collector->setting = xt_format("PROFILING_URL=%s", collector->url);
  return collector;
}

void xt_collector_listen(struct xt_collector *collector) {
  struct xt_server *server = collector->server;
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD;
  struct MHD_OptionItem options[4] = {{MHD_OPTION_LISTEN_SOCKET, server->socket, NULL}};
  if (server->key) {
    flags |= MHD_USE_TLS;
    options[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)server->key};
    options[2] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0,
                                         xt_read_file(collector->certificate, NULL)};
  }
  cr_assert(listen(server->socket, SOMAXCONN) == 0);
  server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, handle, server, MHD_OPTION_ARRAY, options,
                                    MHD_OPTION_END);
  cr_assert(server->daemon, "cannot serve %s", collector->url);
}

struct xt_collector *xt_collector(enum xt_transport transport) {
  struct xt_collector *collector = xt_collector_refusing(transport);
  xt_collector_listen(collector);
  return collector;
}

void xt_queue_reply(struct xt_collector *collector, struct xt_reply reply) {
  struct xt_server *server = collector->server;
  cr_assert(server->replies_queued < MAX_REPLIES);
  pthread_mutex_lock(&server->lock);
  server->replies[server->replies_queued++] = reply;
  pthread_mutex_unlock(&server->lock);
}

void xt_set_reply(struct xt_collector *collector, struct xt_reply reply) {
  pthread_mutex_lock(&collector->server->lock);
  collector->server->usual_reply = reply;
  pthread_mutex_unlock(&collector->server->lock);
}

void xt_collector_release(struct xt_collector *collector) {
  collector->server->releases++;
}

size_t xt_request_count(struct xt_collector *collector) {
  pthread_mutex_lock(&collector->server->lock);
  size_t count = collector->server->request_count;
  pthread_mutex_unlock(&collector->server->lock);
  return count;
}

const struct xt_request *xt_request(struct xt_collector *collector, size_t index) {
  xt_wait_until(xt_request_count(collector) > index);
  return collector->server->requests[index];
}

const char *xt_header(const struct xt_request *request, const char *name) {
  for (size_t i = 0; i < request->header_count; i++) {
    if (strcasecmp(request->headers[i].name, name) == 0) return request->headers[i].value;
  }
  return NULL;
}

const char *xt_parameter(const struct xt_request *request, const char *name) {
  for (size_t i = 0; i < request->parameter_count; i++) {
    if (strcmp(request->parameters[i].name, name) == 0) return request->parameters[i].value;
  }
  return NULL;
}

const struct xt_part *xt_part(const struct xt_request *request, const char *name) {
  for (size_t i = 0; i < request->part_count; i++) {
    if (strcmp(request->parts[i].name, name) == 0) return &request->parts[i];
  }
  cr_assert_fail("none of the %zu parts sent to %s is %s", request->part_count, request->path,
                 name);
  return NULL;
}

static void add_if_gzip(struct xt_profiles *profiles, const char *data, size_t size) {
  if (xa_is_gzip(data, size)) xt_profiles_add(profiles, data, size);
}

struct xt_profiles *xt_collected(struct xt_collector *collector) {
  struct xt_profiles *profiles = xt_alloc(sizeof *profiles);
  for (size_t i = 0, count = xt_request_count(collector); i < count; i++) {
    const struct xt_request *request = xt_request(collector, i);
    if (request->status / 100 != 2) continue;
    add_if_gzip(profiles, request->body, request->body_size);
    for (size_t j = 0; j < request->part_count; j++) {
      add_if_gzip(profiles, request->parts[j].data, request->parts[j].size);
    }
  }
  return profiles;
}
