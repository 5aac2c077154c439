#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/memory.h"
#include "sidecar/forward/shipment.h"
#include "sidecar/intake/intake.h"
#include "sidecar/routes/routes.h"

enum { LONGEST_PASSED_HEADER = 1000 };

static bool is_printable(const char *text) {
  while (*text >= ' ' && *text <= '~') text++;
  return !*text;
}

static bool keep_headers(const struct xa_incoming *request, struct xa_buffer *lines,
                         struct xa_fault *fault) {
  for (const char *const *name = xa_passed_headers; *name; name++) {
    const char *value = xa_incoming_header(request, *name);
    if (!value || !*value) continue;
    if (strlen(value) > LONGEST_PASSED_HEADER || !is_printable(value)) {
      return xa_fail(fault, XA_BAD_REQUEST, "%s must be at most %d printable characters", *name,
                     LONGEST_PASSED_HEADER);
    }
    xa_buffer_printf(lines, "%s: %s\n", *name, value);
  }
  return xa_buffer_append(lines, "", 0) || xa_fail_for_memory(fault);
}

static bool read_body(struct xa_incoming *request, struct xa_intake *intake,
                      struct xa_fault *fault) {
  const char *encoding = xa_incoming_header(request, "Content-Encoding");
  if (encoding && strcasecmp(encoding, "identity") != 0) {
    return xa_fail(fault, XA_WRONG_MEDIA_TYPE, "compress the attachments, not the whole body");
  }
  struct xa_services *services = request->context;
  while (sem_wait(&services->decoders) != 0) continue;
  bool ok = xa_intake_form(intake, xa_incoming_header(request, "Content-Type"), request->body.data,
                           request->body.size, fault);
  sem_post(&services->decoders);
  /* If it had half of all memory to itself, trying later would not help. */
  if (!ok && fault->status == XA_UNAVAILABLE && xa_memory_used() < xa_memory_limit() / 2) {
    xa_fail(fault, XA_TOO_LARGE, "decoding the upload takes more than the server's --max-memory");
  }
  return ok;
}

static void take_upload(struct xa_incoming *request) {
  struct xa_services *services = request->context;
  struct xa_intake intake = {0};
  struct xa_buffer headers = {0};
  struct xa_fault fault;
  bool repeated = false;
  bool ok = keep_headers(request, &headers, &fault) && read_body(request, &intake, &fault);
  intake.upload.headers = headers.data;
  if (ok && xa_store_add(services->store, &intake.upload, &repeated, &fault)) {
    atomic_fetch_add(repeated ? &services->repeated : &services->accepted, 1);
    if (!repeated) atomic_fetch_add(&services->accepted_bytes, request->body.size);
    xa_log(XA_LOG_DEBUG, "stored an upload of %s", intake.upload.identity.service);
    xa_respond_static(request, "application/json", "{}\n", 3);
  } else {
    /* A client that is wrong once is wrong every minute, so this says less and less. */
    uint64_t count = atomic_fetch_add(&services->rejected, 1) + 1;
    xa_log((count & (count - 1)) == 0 ? XA_LOG_WARN : XA_LOG_DEBUG,
           "rejected an upload (%ju so far): %s", (uintmax_t)count, fault.text);
    xa_respond_fault(request, &fault);
  }
  xa_buffer_free(&headers);
  xa_intake_free(&intake);
}

const struct xa_route xa_upload_routes[] = {
    {.method = "POST", .path = "/profiling/v1/input", .handle = take_upload},
    {.method = "POST", .path = "/api/v2/profile", .handle = take_upload}, /* Agentless clients. */
    {0},
};
