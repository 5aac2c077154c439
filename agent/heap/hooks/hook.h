/* What all hooks have in common. Each has one fast path that ends in a tail jump, and hands
 * everything else to a function that is not inlined, so that the fast path needs no frame. */
#pragma once

#include "base/macros.h"

/* Weak: a host that defines the name itself still links with the archive, and keeps its own. */
#define XA_HOOK XA_EXPORT __attribute__((weak))

#define XA_SLOW_PATH static __attribute__((noinline, cold))

/* Where a sample's stack begins. */
#define XA_CALLER __builtin_return_address(0)
