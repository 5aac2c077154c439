#include "sidecar/fault/fault.h"

#include <stdarg.h>
#include <stdio.h>

bool xa_fail(struct xa_fault *fault, enum xa_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->text, sizeof fault->text, format, arguments);
  va_end(arguments);
  for (char *at = fault->text; *at; at++) {
    if ((unsigned char)*at < ' ' || (unsigned char)*at > '~') *at = '?';
  }
  fault->status = status;
  return false;
}

bool xa_fail_for_memory(struct xa_fault *fault) {
  return xa_fail(fault, XA_UNAVAILABLE, "the server is out of memory");
}
