/* HTTP on any number of addresses: limits, access checks and a table of routes. */
#pragma once

#include <stdint.h>

#include "sidecar/http/incoming.h"

enum {
  XA_MOST_ADDRESSES = 8,
  XA_MOST_CONNECTIONS = 128, /* On each address. */
  XA_LARGEST_BODY = 16 << 20,
  XA_BODIES_AT_ONCE = 2 * XA_LARGEST_BODY, /* Bytes, over all connections. */
  XA_STATUS_LIMIT = 600,
};

struct xa_route {
  const char *method; /* A route for "GET" takes HEAD too. Only "POST" takes a body. */
  const char *path;   /* A final `*` matches anything. */
  void (*handle)(struct xa_incoming *request);
  bool is_public; /* Skips the access checks. */
};

struct xa_routes {
  const struct xa_route *rows; /* Ends with a row of zeros. */
  void *context;
};

/* What these point to must outlive the server. */
struct xa_server_options {
  const char *addresses[XA_MOST_ADDRESSES + 1]; /* Ends with NULL. */
  const char *token;                            /* Needed for addresses beyond loopback. */
  bool trust_loopback;                          /* Ask for it only on those. */
  int64_t request_timeout_ns;
};

struct xa_server;

/* Binds the addresses. Connections wait until xa_server_start(). */
struct xa_server *xa_server_new(const struct xa_server_options *options, struct xa_fault *fault);

/* `tables` ends with a row of zeros. The first route that matches wins. */
bool xa_server_start(struct xa_server *server, const struct xa_routes *tables,
                     struct xa_fault *fault);

/* NULL past the last address. */
const char *xa_server_url(const struct xa_server *server, size_t index);

/* Ends requests that are too slow. To be called about once a second. */
void xa_server_patrol(struct xa_server *server);

/* How many replies have had this status. */
uint64_t xa_server_replies(const struct xa_server *server, int status);

/* Takes no more connections, and waits until the monotonic deadline for requests under way. */
void xa_server_stop(struct xa_server *server, int64_t deadline_ns);
void xa_server_free(struct xa_server *server);
