/* The server behind `xray-agent serve`:
 *
 *   http -> routes -> intake -> store -> forward     a thread for each connection and destination
 *                  <- merge  <-                      and the caller's, for xa_sidecar_tick() */
#pragma once

#include "sidecar/http/server.h"
#include "sidecar/routes/routes.h"
#include "sidecar/store/store.h"

enum { XA_MOST_TAGS = 64 };

/* Must outlive the sidecar, with all that it points to. Lists end with NULL. */
struct xa_sidecar_options {
  struct xa_server_options server;
  const char *data_folder;
  const char *inbox; /* NULL for none. */
  struct xa_retention retention;
  const char *forwards[XA_MOST_FORWARDERS + 1];
  const char *tags[XA_MOST_TAGS + 1];
};

struct xa_sidecar;

/* Checks the options, binds the addresses, opens the store and starts the forwarders. A fault with
 * XA_BAD_REQUEST is a mistake in the options. */
struct xa_sidecar *xa_sidecar_open(const struct xa_sidecar_options *options,
                                   struct xa_fault *fault);

/* Stores a profile file as if it had been uploaded. */
bool xa_sidecar_import(struct xa_sidecar *sidecar, const char *path, struct xa_fault *fault);

bool xa_sidecar_serve(struct xa_sidecar *sidecar, struct xa_fault *fault);

/* NULL past the last address. */
const char *xa_sidecar_url(const struct xa_sidecar *sidecar, size_t index);

/* Applies the time limits and retention, and empties the inbox. To be called a few times a second.
 */
void xa_sidecar_tick(struct xa_sidecar *sidecar);

/* Finishes the requests under way, forwards what it can within `grace_ns`, and frees. */
void xa_sidecar_close(struct xa_sidecar *sidecar, int64_t grace_ns);
