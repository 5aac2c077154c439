/* A back end at an address, and the sending of requests to it. */
#pragma once

#include "exporter/backends/backends.h"
#include "exporter/http/client.h"

/* Owns its address and borrows its strings, which may be NULL. */
struct xa_destination {
  const struct xa_backend *backend;
  struct xa_address address;
  const char *api_key; /* If set, the address is Datadog's intake, not an agent. */
  const char *tenant;
  const char *basic_auth; /* `user:password`. */
  const char *bearer_token;
  const char *ca_file;
  int64_t timeout_ns;
  bool direct;     /* An agent or a sidecar: the proxy variables do not apply. */
  bool is_default; /* Nobody named this address. */
};

/* The values of Datadog-Container-ID, Datadog-Entity-ID and Datadog-External-Env, or NULL. */
struct xa_container {
  const char *id, *entity_id, *external_env;
};

struct xa_request {
  const char *content_type;
  const void *body;
  size_t size;
  struct xa_container container;
  const char *origin, *origin_version; /* DD-EVP-ORIGIN and its version; NULL for our own. */
};

/* Asked every few milliseconds; true gives up, with XA_OUTCOME_RETRY. May be NULL. */
typedef bool xa_cancelled(void *context);

/* Reads `BACKEND=URL` and sets a timeout of 10 s. Returns NULL, or what is wrong. */
const char *xa_destination_parse(struct xa_destination *destination, const char *text);
void xa_destination_free(struct xa_destination *destination);

/* Starts a request, for xa_http_step() to finish. False, with `reply` filled in, if it could not.
 */
bool xa_destination_begin(const struct xa_destination *destination, struct xa_http *http,
                          const struct xa_request *request, struct xa_reply *reply);

/* Sends one body as it is, and waits for the answer. */
struct xa_reply xa_destination_post(const struct xa_destination *destination, struct xa_http *http,
                                    const struct xa_request *request, xa_cancelled *cancelled,
                                    void *context);

/* The request for the first body that has not been sent. `container` may be NULL. */
struct xa_request xa_parcel_next_request(const struct xa_parcel *parcel,
                                         const struct xa_container *container);
