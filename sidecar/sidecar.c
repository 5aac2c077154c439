#include "sidecar/sidecar.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sidecar/import.h"
#include "sidecar/web/web.h"

enum { DECODERS = 2, MOST_TABLES = 8 };

struct xa_sidecar {
  struct xa_services services;
  const char *inbox; /* Set once the store is open. */
  struct xa_routes tables[MOST_TABLES + 1];
};

static bool open_services(struct xa_services *services, const struct xa_sidecar_options *options,
                          struct xa_fault *fault) {
  for (size_t i = 0; options->forwards[i]; i++) {
    services->forwarders[i] = xa_forwarder_new(options->forwards[i], options->tags, fault);
    if (!services->forwarders[i]) return false;
  }
  services->server = xa_server_new(&options->server, fault);
  if (!services->server) return false;
  services->store = xa_store_open(options->data_folder, options->retention, fault);
  if (!services->store) return false;
  for (struct xa_forwarder **each = services->forwarders; *each; each++) {
    if (!xa_forwarder_start(*each, services->store, fault)) return false;
  }
  xa_queue_warn_of_abandoned(services->store);
  xa_store_maintain(services->store);
  return true;
}

struct xa_sidecar *xa_sidecar_open(const struct xa_sidecar_options *options,
                                   struct xa_fault *fault) {
  struct xa_sidecar *sidecar = xa_alloc(sizeof *sidecar);
  if (!sidecar) {
    xa_fail_for_memory(fault);
    return NULL;
  }
  sidecar->services.ledger = XA_LEDGER_EMPTY;
  sem_init(&sidecar->services.decoders, 0, DECODERS);
  if ((!options->inbox || xa_inbox_check(options->inbox, fault)) &&
      open_services(&sidecar->services, options, fault)) {
    sidecar->inbox = options->inbox;
    return sidecar;
  }
  xa_sidecar_close(sidecar, 0);
  return NULL;
}

bool xa_sidecar_serve(struct xa_sidecar *sidecar, struct xa_fault *fault) {
  struct xa_services *services = &sidecar->services;
  const struct xa_routes tables[MOST_TABLES] = {
      {xa_upload_routes, services},     {xa_monitoring_routes, services},
      {xa_api_routes, services},        {xa_debug_pprof_routes, services},
      {xa_web_routes, services->store},
  };
  memcpy(sidecar->tables, tables, sizeof tables);
  return xa_server_start(services->server, sidecar->tables, fault);
}

bool xa_sidecar_import(struct xa_sidecar *sidecar, const char *path, struct xa_fault *fault) {
  return xa_import_file(sidecar->services.store, path, fault);
}

const char *xa_sidecar_url(const struct xa_sidecar *sidecar, size_t index) {
  return xa_server_url(sidecar->services.server, index);
}

void xa_sidecar_tick(struct xa_sidecar *sidecar) {
  xa_server_patrol(sidecar->services.server);
  xa_store_maintain(sidecar->services.store);
  if (sidecar->inbox) {
    xa_inbox_empty(&sidecar->services, sidecar->inbox, xa_monotonic_ns() + XA_SECOND / 2);
  }
}

void xa_sidecar_close(struct xa_sidecar *sidecar, int64_t grace_ns) {
  struct xa_services *services = &sidecar->services;
  int64_t now = xa_monotonic_ns();
  if (services->store) xa_store_wake(services->store);
  /* A stalled client must not use up the forwarders' time. */
  if (services->server) xa_server_stop(services->server, now + XA_MIN(grace_ns / 2, 2 * XA_SECOND));
  xa_server_free(services->server);
  if (sidecar->inbox) xa_inbox_empty(services, sidecar->inbox, now + grace_ns);
  for (struct xa_forwarder **each = services->forwarders; *each; each++) {
    xa_forwarder_drain(*each, now + grace_ns);
  }
  for (struct xa_forwarder **each = services->forwarders; *each; each++) xa_forwarder_free(*each);
  xa_store_close(services->store);
  xa_ledger_free(&services->ledger);
  sem_destroy(&services->decoders);
  xa_free(sidecar);
}
