#include "sidecar/sidecar.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sidecar/intake/intake.h"

enum { DECODERS = 2, MOST_TABLES = 8 };

struct xa_sidecar {
  struct xa_services services;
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
  if (open_services(&sidecar->services, options, fault)) return sidecar;
  xa_sidecar_close(sidecar, 0);
  return NULL;
}

bool xa_sidecar_serve(struct xa_sidecar *sidecar, struct xa_fault *fault) {
  struct xa_services *services = &sidecar->services;
  const struct xa_routes tables[MOST_TABLES] = {
      {xa_upload_routes, services},
      {xa_monitoring_routes, services},
      {xa_api_routes, services},
      {xa_debug_pprof_routes, services},
  };
  memcpy(sidecar->tables, tables, sizeof tables);
  return xa_server_start(services->server, sidecar->tables, fault);
}

static bool read_file(const char *path, struct xa_buffer *content, int64_t *written_ns,
                      struct xa_fault *fault) {
  FILE *file = fopen(path, "re");
  if (!file) return xa_fail(fault, XA_BAD_REQUEST, "%s", strerror(errno));
  struct stat status;
  if (fstat(fileno(file), &status) == 0) *written_ns = status.st_mtime * XA_SECOND;
  char block[32 * 1024];
  while (content->size <= XA_LARGEST_BODY && !content->failed && !feof(file) && !ferror(file)) {
    xa_buffer_append(content, block, fread(block, 1, sizeof block, file));
  }
  bool ok = !ferror(file) || xa_fail(fault, XA_BAD_REQUEST, "%s", strerror(errno));
  fclose(file);
  return ok && (!content->failed || xa_fail_for_memory(fault)) &&
         (content->size <= XA_LARGEST_BODY ||
          xa_fail(fault, XA_TOO_LARGE, "it has more than %d MiB", XA_LARGEST_BODY >> 20));
}

bool xa_sidecar_import(struct xa_sidecar *sidecar, const char *path, struct xa_fault *fault) {
  struct xa_buffer content = {0};
  struct xa_intake intake = {0};
  int64_t written_ns = 0;
  bool repeated;
  bool ok = read_file(path, &content, &written_ns, fault) &&
            xa_intake_file(&intake, &content, written_ns, fault) &&
            xa_store_add(sidecar->services.store, &intake.upload, &repeated, fault);
  xa_intake_free(&intake);
  xa_buffer_free(&content);
  return ok;
}

const char *xa_sidecar_url(const struct xa_sidecar *sidecar, size_t index) {
  return xa_server_url(sidecar->services.server, index);
}

void xa_sidecar_tick(struct xa_sidecar *sidecar) {
  xa_server_patrol(sidecar->services.server);
  xa_store_maintain(sidecar->services.store);
}

void xa_sidecar_close(struct xa_sidecar *sidecar, int64_t grace_ns) {
  struct xa_services *services = &sidecar->services;
  int64_t now = xa_monotonic_ns();
  if (services->store) xa_store_wake(services->store);
  /* A stalled client must not use up the forwarders' time. */
  if (services->server) xa_server_stop(services->server, now + XA_MIN(grace_ns / 2, 2 * XA_SECOND));
  xa_server_free(services->server);
  for (struct xa_forwarder **each = services->forwarders; *each; each++) {
    xa_forwarder_drain(*each, now + grace_ns);
  }
  for (struct xa_forwarder **each = services->forwarders; *each; each++) xa_forwarder_free(*each);
  xa_store_close(services->store);
  xa_ledger_free(&services->ledger);
  sem_destroy(&services->decoders);
  xa_free(sidecar);
}
