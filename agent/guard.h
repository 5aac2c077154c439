/* Marks code that runs for the agent, so that its allocations and calls stay out of the profile.
 * The agent's own threads are inside the guard for life. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

extern XA_HIDDEN XA_THREAD_LOCAL unsigned xa_guard_depth;

static inline bool xa_guard_is_held(void) {
  return xa_guard_depth != 0;
}

/* The fences keep the compiler from moving guarded work past a signal handler's view. */
static inline void xa_guard_enter(void) {
  xa_guard_depth++;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void xa_guard_leave(void) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  xa_guard_depth--;
}
