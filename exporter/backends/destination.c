#include "exporter/backends/destination.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/version.h"
#include "settings/parse.h"

#define DEFAULT_TIMEOUT (10 * XA_SECOND)
#define STEP (20 * XA_MILLISECOND)

enum { MOST_HEADERS = 10 };

struct headers {
  struct xa_buffer text; /* Each ends with a NUL. */
  const char *lines[MOST_HEADERS + 1];
};

const char *xa_destination_parse(struct xa_destination *destination, const char *text) {
  *destination = (struct xa_destination){.timeout_ns = DEFAULT_TIMEOUT};
  const char *equals = strchr(text, '=');
  if (!equals) return "expected BACKEND=URL";
  char name[32];
  (void)snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
  destination->backend = xa_backend_find(xa_trim(name));
  if (!destination->backend) return "the back end must be xray, datadog or pyroscope";
  return xa_address_parse(&destination->address, equals + 1);
}

void xa_destination_free(struct xa_destination *destination) {
  xa_address_free(&destination->address);
}

/* A value ends at a line break, so that none can add a header of its own. */
static void add_header(struct headers *headers, const char *start, const char *value) {
  int length = value ? (int)strcspn(value, "\r\n") : 0;
  if (!length) return;
  xa_buffer_printf(&headers->text, "%s%.*s", start, length, value);
  xa_buffer_append(&headers->text, "", 1);
}

static bool list_headers(struct headers *headers, const struct xa_destination *destination,
                         const struct xa_request *request) {
  add_header(headers, "Content-Type: ", request->content_type);
  add_header(headers, "Authorization: Bearer ", destination->bearer_token);
  if (destination->backend->agentless_path) {
    bool ours = !request->origin;
    add_header(headers, "DD-EVP-ORIGIN: ", ours ? "xray-agent" : request->origin);
    add_header(headers, "DD-EVP-ORIGIN-VERSION: ", ours ? XA_VERSION : request->origin_version);
    add_header(headers, "DD-API-KEY: ", destination->api_key);
    add_header(headers, "Datadog-Container-ID: ", request->container.id);
    add_header(headers, "Datadog-Entity-ID: ", request->container.entity_id);
    add_header(headers, "Datadog-External-Env: ", request->container.external_env);
  } else {
    add_header(headers, "Connect-Protocol-Version: ", "1");
    add_header(headers, "X-Scope-OrgID: ", destination->tenant);
  }
  if (headers->text.failed) return false;
  const char **line = headers->lines;
  for (size_t at = 0; at < headers->text.size; at += strlen(*line++) + 1) {
    *line = headers->text.data + at;
  }
  return true;
}

bool xa_destination_begin(const struct xa_destination *destination, struct xa_http *http,
                          const struct xa_request *request, struct xa_reply *reply) {
  const struct xa_backend *backend = destination->backend;
  const char *basic_auth =
      destination->basic_auth ? destination->basic_auth : destination->address.basic_auth;
  const char *colon = basic_auth ? strchr(basic_auth, ':') : NULL;
  bool agentless = destination->api_key && backend->agentless_path;
  struct headers headers = {0};
  struct xa_post post = {
      .address = &destination->address,
      .path = agentless ? backend->agentless_path : backend->path,
      .headers = headers.lines,
      .basic_auth = destination->bearer_token ? NULL : basic_auth,
      .ca_file = destination->ca_file,
      .secrets = {destination->api_key, destination->bearer_token, colon ? colon + 1 : basic_auth},
      .body = request->body,
      .size = request->size,
      .timeout_ns = destination->timeout_ns,
      .direct = destination->direct,
  };
  *reply = (struct xa_reply){.outcome = XA_OUTCOME_RETRY, .message = "out of memory"};
  bool begun = list_headers(&headers, destination, request) && xa_http_begin(http, &post, reply);
  xa_buffer_free(&headers.text);
  return begun;
}

struct xa_reply xa_destination_post(const struct xa_destination *destination, struct xa_http *http,
                                    const struct xa_request *request, xa_cancelled *cancelled,
                                    void *context) {
  struct xa_reply reply;
  if (!xa_destination_begin(destination, http, request, &reply)) return reply;
  while (!xa_http_step(http, STEP, &reply)) {
    if (cancelled && cancelled(context)) {
      xa_http_close(http);
      return (struct xa_reply){.outcome = XA_OUTCOME_RETRY, .message = "cancelled"};
    }
  }
  return reply;
}

struct xa_request xa_parcel_next_request(const struct xa_parcel *parcel,
                                         const struct xa_container *container) {
  return (struct xa_request){.content_type = parcel->content_type,
                             .body = parcel->bodies[parcel->sent].data,
                             .size = parcel->bodies[parcel->sent].size,
                             .container = container ? *container : (struct xa_container){0}};
}
