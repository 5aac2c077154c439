/* Turns a request's body, or a file, into an upload for the store. Every profile in it is decoded
 * here, so that nothing is accepted that could not be read back. */
#pragma once

#include "base/buffer.h"
#include "sidecar/intake/event.h"
#include "sidecar/intake/multipart.h"
#include "sidecar/store/upload.h"

/* Start from {0}. `upload` points into the rest, and into the bytes that were parsed. */
struct xa_intake {
  struct xa_upload upload;
  struct xa_form form;
  struct xa_event event;
  struct xa_buffer event_text;
  struct xa_buffer totals[XA_MOST_ATTACHMENTS], health[XA_MOST_ATTACHMENTS];
};

/* Datadog's upload protocol. Free the intake either way. */
bool xa_intake_form(struct xa_intake *intake, const char *content_type, const char *body,
                    size_t size, struct xa_fault *fault);

/* A bare profile, whose comments and times stand in for an event. `written_ns` is its end if it
 * has no time of its own, and `host`, which may be NULL, its host if its tags name none. */
bool xa_intake_file(struct xa_intake *intake, const struct xa_buffer *content, int64_t written_ns,
                    const char *host, struct xa_fault *fault);

void xa_intake_free(struct xa_intake *intake);
