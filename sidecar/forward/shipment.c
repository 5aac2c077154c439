#include "sidecar/forward/shipment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "exporter/profile/names.h"
#include "sidecar/intake/event.h"
#include "sidecar/merge/fold.h"
#include "sidecar/store/packing.h"

const char *const xa_passed_headers[] = {"Datadog-Container-ID",  "Datadog-Entity-ID",
                                         "Datadog-External-Env",  "DD-EVP-ORIGIN",
                                         "DD-EVP-ORIGIN-VERSION", NULL};

/* Cuts up `lines`. */
static struct xa_request read_headers(char *lines) {
  struct xa_request request = {0};
  const char **fields[] = {&request.container.id, &request.container.entity_id,
                           &request.container.external_env, &request.origin,
                           &request.origin_version};
  _Static_assert(XA_LENGTH(fields) + 1 == XA_LENGTH(xa_passed_headers), "one field a header");
  while (lines) {
    char *value = strsep(&lines, "\n");
    const char *name = strsep(&value, ":");
    for (size_t i = 0; value && i < XA_LENGTH(fields); i++) {
      if (strcmp(name, xa_passed_headers[i]) == 0) *fields[i] = value + strspn(value, " ");
    }
  }
  return request;
}

static bool holds(const struct xa_upload *upload, const char *event, const char *text) {
  for (size_t i = 0; i < upload->attachment_count; i++) {
    const struct xa_attachment *each = &upload->attachments[i];
    if (memmem(each->content, each->size, text, strlen(text))) return true;
  }
  return strstr(event, text) != NULL;
}

/* Writes the upload as it came, but for the event's tags. */
static bool relay(struct xa_parcel *parcel, const struct xa_upload *upload,
                  const struct xa_event *event, struct xa_fault *fault) {
  char *json = json_dumps(event->json, JSON_COMPACT);
  if (!json) return xa_fail_for_memory(fault);
  char boundary[32];
  uint64_t noise = 0;
  do {
    noise = xa_hash_mix(noise, arc4random());
    snprintf(boundary, sizeof boundary, "%016" PRIx64, noise);
  } while (holds(upload, json, boundary));
  snprintf(parcel->content_type, sizeof parcel->content_type, "multipart/form-data; boundary=%s",
           boundary);

  struct xa_buffer *body = &parcel->bodies[parcel->count++];
  xa_buffer_printf(body,
                   "--%s\r\nContent-Disposition: form-data; name=\"event\"; filename=\"event.json\""
                   "\r\nContent-Type: application/json\r\n\r\n%s",
                   boundary, json);
  free(json);
  for (size_t i = 0; i < upload->attachment_count; i++) {
    const struct xa_attachment *each = &upload->attachments[i];
    xa_buffer_printf(body,
                     "\r\n--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\""
                     "\r\nContent-Type: application/octet-stream\r\n\r\n",
                     boundary, each->name, each->name);
    xa_buffer_append(body, each->content, each->size);
  }
  return xa_buffer_printf(body, "\r\n--%s--\r\n", boundary) || xa_fail_for_memory(fault);
}

static bool pack_parcels(struct xa_shipment *shipment, const struct xa_queued *queued,
                         const struct xa_backend *backend, const struct xa_event *event,
                         struct xa_fault *fault) {
  const struct xa_upload *upload = &queued->upload;
  bool speaks_datadog = backend->agentless_path != NULL;
  if (backend == xa_backend(XA_BACKEND_XRAY) ||
      (speaks_datadog && (upload->attachment_count != 1 || !queued->is_profile[0]))) {
    return relay(shipment->parcels, upload, event, fault);
  }
  bool ok = true;
  for (size_t i = 0; ok && i < upload->attachment_count; i++) {
    if (!queued->is_profile[i]) continue;
    const struct xa_attachment *attachment = &upload->attachments[i];
    struct xa_profile *profile = xa_unpack_profile(attachment->content, attachment->size, fault);
    if (!profile) return false;
    profile->time_ns = upload->start_ns;
    profile->duration_ns = upload->end_ns - upload->start_ns;
    /* What Datadog's own clients send, Datadog understands. */
    if (speaks_datadog && !xa_profile_find_comment(profile, XA_KEY_AGENT_VERSION)) {
      ok = relay(&shipment->parcels[i], upload, event, fault);
    } else if (!xa_use_our_names(profile) ||
               !backend->pack(profile, (const char *const *)event->tags, &shipment->parcels[i])) {
      ok = xa_fail_for_memory(fault);
    }
    xa_profile_free(profile);
  }
  return ok;
}

bool xa_shipment_pack(struct xa_shipment *shipment, const struct xa_queued *queued,
                      const struct xa_backend *backend, const char *const *tags,
                      struct xa_fault *fault) {
  struct xa_event event;
  bool ok = xa_event_parse(&event, queued->upload.event, strlen(queued->upload.event), fault) &&
            xa_event_add_tags(&event, tags, fault) &&
            pack_parcels(shipment, queued, backend, &event, fault);
  xa_event_free(&event);
  if (!ok) return false;
  shipment->headers = xa_strdup(queued->upload.headers);
  if (!shipment->headers) return xa_fail_for_memory(fault);

  struct xa_request request = read_headers(shipment->headers);
  for (size_t i = 0; i < XA_MOST_ATTACHMENTS; i++) {
    const struct xa_parcel *parcel = &shipment->parcels[i];
    for (size_t body = 0; body < parcel->count; body++) {
      request.content_type = parcel->content_type;
      request.body = parcel->bodies[body].data;
      request.size = parcel->bodies[body].size;
      shipment->requests[shipment->count++] = request;
    }
  }
  return true;
}

void xa_shipment_free(struct xa_shipment *shipment) {
  for (size_t i = 0; i < XA_MOST_ATTACHMENTS; i++) xa_parcel_free(&shipment->parcels[i]);
  xa_free(shipment->headers);
}
