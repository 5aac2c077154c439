/* One step from a frame to its caller. Context: any. No lock, no malloc, errno kept. */
#pragma once

#include <stdbool.h>

#include "agent/arch/registers/registers.h"
#include "agent/modules/modules.h"
#include "agent/unwind/peek.h"

struct xa_walk {
  struct xa_registers registers;
  bool interrupted; /* The pc is the next instruction to run, not a return address. */
  bool has_guessed; /* A step so far rested on reading the code, and not on a table. */

  /* Set by xa_walk_locate(). */
  uintptr_t address;              /* Within the call, or the interrupted instruction. */
  const struct xa_module *module; /* May be NULL. */

  struct xa_peeker stack;
};

enum xa_step { XA_STEP_MADE, XA_STEP_OUTERMOST, XA_STEP_LOST };

void xa_walk_locate(struct xa_walk *walk);

/* From a frame that has been located. */
enum xa_step xa_walk_step(struct xa_walk *walk);
