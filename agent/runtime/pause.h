/* Recording is paused while there is any reason for it. */
#pragma once

#include <stdbool.h>

enum xa_pause_reason {
  XA_PAUSE_ASKED = 1,     /* Through the API. */
  XA_PAUSE_DELAY = 2,     /* PROFILING_START_DELAY. */
  XA_PAUSE_NO_THREAD = 4, /* Nothing would limit the cost, or collect the samples. */
};

/* Context: inside the guard; not a signal handler. */
void xa_pause_set(enum xa_pause_reason reason, bool applies);

/* Whether recording was paused at any time since the last call. */
bool xa_pause_take_history(void);

/* So that no feature is half paused in the child. */
void xa_pause_before_fork(void);
void xa_pause_after_fork_in_parent(void); /* After the features' own hooks. */
void xa_pause_after_fork_in_child(void);
