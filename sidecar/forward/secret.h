/* A key or a token, named by where it is kept. */
#pragma once

#include "base/buffer.h"
#include "sidecar/fault/fault.h"

struct xa_secret {
  const char *file, *variable;
  struct xa_buffer value;
};

/* Replaces `value` with the one line in the file, or else the variable, without white space at its
 * ends. Leaves it alone on failure. */
bool xa_secret_read(struct xa_secret *secret, struct xa_fault *fault);
