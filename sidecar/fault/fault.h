/* Why something failed, in words for whoever asked. The HTTP status says whose fault it was and
 * whether trying again can help, which is as useful at the command line as in a reply. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

enum xa_status {
  XA_OK = 200,
  XA_SEE_OTHER = 303,
  XA_BAD_REQUEST = 400,
  XA_UNAUTHORIZED = 401,
  XA_FORBIDDEN = 403,
  XA_NOT_FOUND = 404,
  XA_WRONG_METHOD = 405,
  XA_TOO_SLOW = 408,
  XA_TOO_LARGE = 413,
  XA_WRONG_MEDIA_TYPE = 415,
  XA_SERVER_ERROR = 500,
  XA_UNAVAILABLE = 503,
  XA_DISK_FULL = 507,
};

struct xa_fault {
  enum xa_status status;
  char text[400]; /* Printable ASCII, whatever it quotes. */
};

/* Both return false, for `return xa_fail(...)`. */
bool xa_fail(struct xa_fault *fault, enum xa_status status, const char *format, ...)
    XA_PRINTF(3, 4);
bool xa_fail_for_memory(struct xa_fault *fault);
