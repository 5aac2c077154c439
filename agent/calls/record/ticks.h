/* The clock of timed calls: the CPU's counter where it can be trusted, and otherwise nanoseconds
 * from the kernel. Ticks become nanoseconds only when they are reported (report/scale.h). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/arch/arch.h"

/* Set once, before any call is timed. */
extern XA_HIDDEN bool xa_ticks_are_native;

/* Context: hooks. */
uint64_t xa_ticks_from_kernel(void);

static inline uint64_t xa_ticks(void) {
  return xa_ticks_are_native ? xa_arch_ticks() : xa_ticks_from_kernel();
}
