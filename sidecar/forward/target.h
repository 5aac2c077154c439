/* One --forward: `BACKEND=URL`, then options after commas. Credentials belong to one destination,
 * so that none is ever sent to another, and are named, not given: command lines are public. */
#pragma once

#include "exporter/backends/destination.h"
#include "sidecar/forward/secret.h"

enum { XA_SECRET_KINDS = 3 };

struct xa_target {
  struct xa_destination destination;
  struct xa_buffer name; /* Without credentials. It names the queue, so must never change form. */
  char **words;
  struct xa_secret secrets[XA_SECRET_KINDS];
};

/* Reads the secrets too. Free the target either way. */
bool xa_target_parse(struct xa_target *target, const char *text, struct xa_fault *fault);
void xa_target_free(struct xa_target *target);

/* Reads the secrets again, as Kubernetes replaces their files in place. */
bool xa_target_read_secrets(struct xa_target *target, struct xa_fault *fault);
