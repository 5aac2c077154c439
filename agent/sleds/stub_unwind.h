/* Stubs are generated, and have no unwind tables. This stands in for them. */
#pragma once

#include <stdbool.h>

#include "agent/arch/arch.h"

/* If an interrupted thread's pc is in a stub, rewrites the registers to those of the host's own
 * code and returns true. The pc then lies within an instruction: it is not a return address.
 * Context: any. No lock, no malloc. */
bool xa_sleds_unwind_stub(struct xa_stub_frame *frame);
