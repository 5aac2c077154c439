/* Stands in for a child process: signals go to it, and its end becomes ours. */
#pragma once

#include <stdbool.h>

/* As for env(1) and timeout(1). */
enum { XA_EXIT_CANNOT_PREPARE = 125, XA_EXIT_CANNOT_EXECUTE = 126, XA_EXIT_NOT_FOUND = 127 };

struct xa_child_end {
  bool has_run; /* If not, the reason has been printed. */
  int status;   /* As a shell would give it. */
  int signal;   /* The one that killed it, or 0. */
};

/* Runs the command to its end. Signals then stay blocked, so that a second Ctrl-C cannot cost the
 * summary or the exit status. */
struct xa_child_end xa_run_child(char *const *argv);

/* Dies of the signal that killed the child, if one did. Otherwise returns its status. */
int xa_end_like(struct xa_child_end end);
