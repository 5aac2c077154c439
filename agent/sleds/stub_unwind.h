/* Stubs are generated, and have no unwind tables. This stands in for them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* If an interrupted thread's `*pc` is in a stub, rewrites both registers to those of the host's own
 * code and returns true. `*pc` then lies within an instruction: it is not a return address.
 * Context: any. No lock, no malloc. */
bool xa_sleds_unwind_stub(uintptr_t *pc, uintptr_t *sp);
