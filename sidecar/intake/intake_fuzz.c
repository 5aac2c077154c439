/* A request as the server parses it: the first line is its Content-Type, and also stands in for its
 * Host header; the rest is the body. What is accepted must be readable again. */
#include <stdlib.h>
#include <string.h>

#include "sidecar/http/access.h"
#include "sidecar/intake/intake.h"
#include "sidecar/store/packing.h"
#include "sidecar/store/summary.h"

static void check_readable(struct xa_intake *intake) {
  struct xa_fault fault;
  for (size_t i = 0; i < intake->upload.attachment_count; i++) {
    const struct xa_attachment *attachment = &intake->upload.attachments[i];
    if (!attachment->totals) continue;
    struct xa_summary summary;
    xa_summary_parse(&summary, intake->totals[i].data, intake->health[i].data);
    struct xa_buffer content = {0};
    xa_buffer_append(&content, attachment->content, attachment->size);
    if (!xa_repack_as_gzip(&content, &fault)) abort();
    struct xa_profile *profile = xa_unpack_profile(content.data, content.size, &fault);
    if (!profile || summary.total_count > profile->sample_type_count) abort();
    xa_profile_free(profile);
    xa_buffer_free(&content);
  }
  if (!xa_event_add_tags(&intake->event, (const char *const[]){"pod:a", NULL}, &fault)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *text = (const char *)data;
  const char *newline = memchr(text, '\n', size);
  if (!newline) return 0;
  char *header = strndup(text, (size_t)(newline - text));
  (void)xa_is_loopback_host(header);

  struct xa_intake intake = {0};
  struct xa_fault fault;
  if (xa_intake_form(&intake, header, newline + 1, (size_t)(text + size - newline - 1), &fault)) {
    check_readable(&intake);
  } else if (fault.status < XA_BAD_REQUEST || fault.status >= XA_SERVER_ERROR) {
    abort();
  }
  xa_intake_free(&intake);
  free(header);
  return 0;
}
