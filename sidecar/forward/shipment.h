/* A stored upload as the requests that carry it to one back end. The same upload always gives the
 * same number of them in the same order, so a count of those done means the same after a restart.
 */
#pragma once

#include "exporter/backends/destination.h"
#include "sidecar/store/queue.h"

/* Start from {0}. */
struct xa_shipment {
  struct xa_request requests[XA_MOST_ATTACHMENTS * XA_PARCEL_MOST_BODIES];
  size_t count; /* 0 if the upload holds nothing that the back end takes. */

  struct xa_parcel parcels[XA_MOST_ATTACHMENTS];
  char *headers;
};

/* The request headers that the intake keeps for this. Ends with NULL. */
extern const char *const xa_passed_headers[];

/* `tags` ends with NULL. Free the shipment either way. */
bool xa_shipment_pack(struct xa_shipment *shipment, const struct xa_queued *queued,
                      const struct xa_backend *backend, const char *const *tags,
                      struct xa_fault *fault);
void xa_shipment_free(struct xa_shipment *shipment);
