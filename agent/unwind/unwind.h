/* Native stacks, from the tables that compilers emit for exceptions: no sleds or frame pointers
 * are needed. Frames come leaf first, and the agent's own are left out.
 * Context: any. No lock, no malloc, errno kept, and a bad frame never faults,
 * unless it leads into a library that is unmapped at that instant. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "agent/modules/modules.h"

struct xa_unwound {
  size_t count;
  bool truncated; /* There are outer frames that did not fit or could not be found. */
};

/* This thread's stack, from the function that `return_address` leads back to, outward. A hook
 * passes its own __builtin_return_address(0). Each frame points into its call instruction. */
struct xa_unwound xa_unwind_from(const void *return_address, xa_frame *frames, size_t capacity);

/* The stack that a signal interrupted; `context` is the handler's third argument. */
struct xa_unwound xa_unwind_signal(const void *context, xa_frame *frames, size_t capacity);

/* Whether this thread's frames lead past `sp`, and none of them was entered there with that return
 * address. False if they cannot be followed so far, or without `may_guess`, not by tables. */
bool xa_unwind_call_is_gone(uintptr_t sp, uintptr_t return_address, bool may_guess);
