/* One upload, as the store takes it in and hands it to forwarders. Nothing here owns memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { XA_MOST_ATTACHMENTS = 16 };

/* Who sent it. What is unknown is "". */
struct xa_identity {
  const char *service, *env, *version, *host, *runtime_id, *pid;
};

struct xa_attachment {
  const char *name;
  const void *content; /* As it arrived, compressed or not. */
  size_t size;

  /* From xa_summarize(); NULL for an attachment that is not a profile. */
  const char *totals, *health;
};

struct xa_upload {
  struct xa_identity identity;
  int64_t start_ns, end_ns;
  const char *event;   /* The text of event.json. */
  const char *headers; /* Those to pass on, as lines of `Name: value`. */
  struct xa_attachment attachments[XA_MOST_ATTACHMENTS];
  size_t attachment_count;
};
