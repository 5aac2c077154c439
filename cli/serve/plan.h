/* The flags of `serve`, and what they ask for. */
#pragma once

#include "cli/command/command.h"
#include "sidecar/forward/secret.h"
#include "sidecar/sidecar.h"

extern const struct xa_flag xa_serve_flags[];

/* Start with `invocation` alone. */
struct xa_serve_plan {
  const struct xa_invocation *invocation;
  struct xa_sidecar_options options;
  struct xa_secret token;
  struct xa_buffer folder;
  bool is_temporary;
  int64_t grace_ns;
  struct xa_fault fault;
};

/* Also sets the process's memory limit and log level. False with `fault` set. */
bool xa_serve_plan_make(struct xa_serve_plan *plan);

/* Also removes a temporary folder. */
void xa_serve_plan_free(struct xa_serve_plan *plan);
