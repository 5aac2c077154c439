#include "exporter/backends/backends.h"

#include "exporter/backends/datadog.h"
#include "exporter/backends/pyroscope.h"
#include "settings/parse.h"

static const struct xa_backend backends[] = {
    [XA_BACKEND_XRAY] = {.name = "xray",
                         .path = "/profiling/v1/input",
                         .agentless_path = "/api/v2/profile",
                         .default_port = 8126,
                         .pack = xa_xray_pack},
    [XA_BACKEND_DATADOG] = {.name = "datadog",
                            .path = "/profiling/v1/input",
                            .agentless_path = "/api/v2/profile",
                            .default_port = 8126,
                            .pack = xa_datadog_pack},
    [XA_BACKEND_PYROSCOPE] = {.name = "pyroscope",
                              .path = "/push.v1.PusherService/Push",
                              .default_port = 4040,
                              .pack = xa_pyroscope_pack},
};

const struct xa_backend *xa_backend(enum xa_backend_id id) {
  return &backends[id];
}

const struct xa_backend *xa_backend_find(const char *name) {
  for (size_t i = 0; i < XA_LENGTH(backends); i++) {
    if (xa_is_word(name, backends[i].name)) return &backends[i];
  }
  return NULL;
}

void xa_parcel_free(struct xa_parcel *parcel) {
  for (size_t i = 0; i < XA_PARCEL_MOST_BODIES; i++) xa_buffer_free(&parcel->bodies[i]);
  *parcel = (struct xa_parcel){0};
}
