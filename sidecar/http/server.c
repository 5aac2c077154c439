#include "sidecar/http/server.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sidecar/http/exchange.h"

struct address {
  struct xa_listener listener;
  struct xa_door door;
  int socket; /* -1 until bound. */
  struct MHD_Daemon *daemon;
};

struct xa_server {
  struct xa_exchanges shared;
  struct address addresses[XA_MOST_ADDRESSES];
  size_t count;
};

static bool add_address(struct xa_server *server, const char *text,
                        const struct xa_server_options *options, struct xa_fault *fault) {
  struct address *address = &server->addresses[server->count];
  if (!xa_listener_parse(&address->listener, text, fault)) return false;
  enum xa_reach reach = address->listener.reach;
  if (reach == XA_REACH_NETWORK && !options->token) {
    return xa_fail(fault, XA_BAD_REQUEST,
                   "other machines can reach %s, so it needs a token: give --token-file or set "
                   "XRAY_AGENT_TOKEN",
                   text);
  }
  bool trusted = reach == XA_REACH_FILE || (reach == XA_REACH_LOOPBACK && options->trust_loopback);
  address->door = (struct xa_door){&server->shared, {reach, trusted ? NULL : options->token}};
  address->socket = -1;
  server->count++;
  return true;
}

struct xa_server *xa_server_new(const struct xa_server_options *options, struct xa_fault *fault) {
  struct xa_server *server = xa_alloc(sizeof *server);
  if (!server) {
    xa_fail_for_memory(fault);
    return NULL;
  }
  server->shared.watchdog.timeout_ns = options->request_timeout_ns;
  pthread_mutex_init(&server->shared.watchdog.lock, NULL);
  bool ok = !options->token || xa_token_check(options->token, fault);
  for (size_t i = 0; ok && options->addresses[i]; i++) {
    ok = add_address(server, options->addresses[i], options, fault);
  }
  for (size_t i = 0; ok && i < server->count; i++) {
    server->addresses[i].socket = xa_listener_bind(&server->addresses[i].listener, fault);
    ok = server->addresses[i].socket >= 0;
  }
  if (ok) return server;
  xa_server_free(server);
  return NULL;
}

bool xa_server_start(struct xa_server *server, const struct xa_routes *tables,
                     struct xa_fault *fault) {
  server->shared.tables = tables;
  for (size_t i = 0; i < server->count; i++) {
    struct address *address = &server->addresses[i];
    address->daemon = xa_exchanges_serve(&address->door, address->socket);
    if (!address->daemon) {
      return xa_fail(fault, XA_SERVER_ERROR, "cannot serve on %s", address->listener.url);
    }
  }
  return true;
}

const char *xa_server_url(const struct xa_server *server, size_t index) {
  return index < server->count ? server->addresses[index].listener.url : NULL;
}

void xa_server_patrol(struct xa_server *server) {
  atomic_fetch_add(&server->shared.replies[XA_TOO_SLOW],
                   xa_watchdog_patrol(&server->shared.watchdog));
}

uint64_t xa_server_replies(const struct xa_server *server, int status) {
  return atomic_load(&server->shared.replies[status]);
}

void xa_server_stop(struct xa_server *server, int64_t deadline_ns) {
  for (size_t i = 0; i < server->count; i++) {
    struct address *address = &server->addresses[i];
    if (!address->daemon) continue;
    MHD_quiesce_daemon(address->daemon);
    /* The library's thread may still look at the socket, so it is closed only later. */
    shutdown(address->socket, SHUT_RDWR);
  }
  struct timespec pause = xa_timespec(10 * XA_MILLISECOND);
  while (xa_watchdog_is_busy(&server->shared.watchdog) && xa_monotonic_ns() < deadline_ns) {
    nanosleep(&pause, NULL);
  }
  for (size_t i = 0; i < server->count; i++) {
    if (server->addresses[i].daemon) MHD_stop_daemon(server->addresses[i].daemon);
    server->addresses[i].daemon = NULL;
  }
}

void xa_server_free(struct xa_server *server) {
  if (!server) return;
  xa_server_stop(server, 0);
  for (size_t i = 0; i < server->count; i++) {
    if (server->addresses[i].socket < 0) continue;
    close(server->addresses[i].socket);
    xa_listener_unlink(&server->addresses[i].listener);
  }
  pthread_mutex_destroy(&server->shared.watchdog.lock);
  xa_free(server);
}
