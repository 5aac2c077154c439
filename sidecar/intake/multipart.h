/* multipart/form-data (RFC 7578), over a body that is all in memory. libmicrohttpd has a reader,
 * but it copies every part and cannot be run without a connection, so it could not be fuzzed. */
#pragma once

#include <stddef.h>

#include "sidecar/fault/fault.h"

enum { XA_MOST_PARTS = 17, XA_LONGEST_PART_NAME = 100 };

struct xa_form {
  struct xa_part {
    char name[XA_LONGEST_PART_NAME + 1];
    char filename[XA_LONGEST_PART_NAME + 1]; /* "" if it has none. */
    const char *content;                     /* In the body. */
    size_t size;
  } parts[XA_MOST_PARTS];
  size_t count;
};

/* `content_type` may be NULL. Names come back as printable ASCII with no quote or backslash. */
bool xa_form_parse(struct xa_form *form, const char *content_type, const char *body, size_t size,
                   struct xa_fault *fault);
