/* One request's way from its first line to its reply, as libmicrohttpd's callbacks. */
#pragma once

#include <microhttpd.h>
#include <stdatomic.h>

#include "sidecar/http/access.h"
#include "sidecar/http/server.h"
#include "sidecar/http/watchdog.h"

/* What the requests on all addresses share. Relaxed atomics would do: they order nothing. */
struct xa_exchanges {
  const struct xa_routes *tables;
  struct xa_watchdog watchdog;
  atomic_size_t body_bytes;
  _Atomic uint64_t replies[XA_STATUS_LIMIT];
};

struct xa_door {
  struct xa_exchanges *shared;
  struct xa_access access;
};

/* Serves on the listening socket. NULL if it cannot. */
struct MHD_Daemon *xa_exchanges_serve(struct xa_door *door, int socket);
