/* The server's routes. docs/sidecar.md lists them for users. */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "sidecar/forward/forwarder.h"
#include "sidecar/http/server.h"
#include "sidecar/merge/ledger.h"

enum { XA_MOST_FORWARDERS = 8 };

/* The context of each table below. */
struct xa_services {
  struct xa_store *store;
  struct xa_server *server;
  struct xa_forwarder *forwarders[XA_MOST_FORWARDERS + 1]; /* Ends with NULL. */
  struct xa_ledger ledger;
  sem_t decoders; /* Bounds the memory that checking uploads takes. */
  _Atomic uint64_t accepted, accepted_bytes, repeated, rejected;
};

extern const struct xa_route xa_upload_routes[];
extern const struct xa_route xa_api_routes[];
extern const struct xa_route xa_debug_pprof_routes[];
extern const struct xa_route xa_monitoring_routes[];
