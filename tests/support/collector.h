/* An HTTP server on loopback that keeps every request, and misbehaves on demand.
 *
 *   struct xt_collector *collector = xt_collector(XT_TCP);
 *   xt_reply_next(collector, .status = 503);
 *   xt_run("app", .env = XT_LIST(collector->setting));
 *   cr_expect_str_eq(xt_request(collector, 1)->path, "/profiling/v1/input");
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "tests/support/profiles.h"

enum xt_transport { XT_TCP, XT_UNIX, XT_TLS };

struct xt_collector {
  const char *url;         /* http://127.0.0.1:PORT, https://127.0.0.1:PORT or unix:///PATH */
  const char *setting;     /* PROFILING_URL=`url` */
  const char *certificate; /* With TLS: the self-signed PEM file that a client has to trust. */
  int port;

  struct xt_server *server;
};

struct xt_field {
  const char *name, *value;
};

/* `data` is followed by a NUL. `filename` and `content_type` may be NULL. */
struct xt_part {
  const char *name, *filename, *content_type, *data;
  size_t size;
};

struct xt_request {
  const char *method, *path;
  struct xt_field headers[64], parameters[64];
  struct xt_part parts[32]; /* Of a multipart body. */
  size_t header_count, parameter_count, part_count;
  const char *body;
  size_t body_size;
  int64_t received_ns; /* On the monotonic clock. */
  int status;          /* Of its reply; 0 if that hangs or drops. */
};

/* Each comes after the whole request has been read and kept. */
struct xt_reply {
  int status; /* By default 200. */
  const char *body;
  struct xt_field header;
  int delay_ms;
  bool hang; /* No answer until xt_collector_release(), and then it drops. */
  bool drop; /* Closes the connection without an answer. */
};

struct xt_collector *xt_collector(enum xt_transport transport);

/* Has its address, but refuses connections until xt_collector_listen(). */
struct xt_collector *xt_collector_refusing(enum xt_transport transport);
void xt_collector_listen(struct xt_collector *collector);

/* Both take fields of struct xt_reply. The first queues one reply; the second sets the reply for
 * when the queue is empty. */
#define xt_reply_next(collector, ...) xt_queue_reply(collector, (struct xt_reply){__VA_ARGS__})
#define xt_reply_always(collector, ...) xt_set_reply(collector, (struct xt_reply){__VA_ARGS__})
void xt_queue_reply(struct xt_collector *collector, struct xt_reply reply);
void xt_set_reply(struct xt_collector *collector, struct xt_reply reply);

/* Ends the requests that hang now. */
void xt_collector_release(struct xt_collector *collector);

size_t xt_request_count(struct xt_collector *collector);

/* Waits for the request with this index, counted from 0. */
const struct xt_request *xt_request(struct xt_collector *collector, size_t index);

/* NULL if there is none. */
const char *xt_header(const struct xt_request *request, const char *name);
const char *xt_parameter(const struct xt_request *request, const char *name);

/* Fails the test if there is none. */
const struct xt_part *xt_part(const struct xt_request *request, const char *name);

/* The gzipped parts and bodies of the requests that were answered with 2xx so far. */
struct xt_profiles *xt_collected(struct xt_collector *collector);
