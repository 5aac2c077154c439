/* ARM32's part of arch.h. Sleds are in ARM mode; callers and handlers may be Thumb. */
#pragma once

#include <stdint.h>

#define XA_ARCH_SAVED_WORDS 5 /* Arguments that were spilled, and then lr. */
#include "agent/arch/arm_family/witness.h"

#define XA_ARCH_AREA_HEADER_SIZE 0
#define XA_ARCH_HOOK_STUB_SIZE 44
#define XA_ARCH_COUNT_STUB_SIZE 88
#define XA_ARCH_BRANCH_REACH (((uintptr_t)1 << 25) - 64)
#define XA_ARCH_HAS_LONG_JUMPS 1
#define XA_ARCH_SLED_SIZE 28
#define XA_ARCH_LONGEST_SLED 32 /* With the return that follows it. */
#define XA_ARCH_SWITCH_STEPS 2

/* xa_arch_has_ticks() is false. */
static inline uint64_t xa_arch_ticks(void) {
  return 0;
}

static inline void xa_arch_prefetch(uintptr_t address) {
  __builtin_prefetch((const void *)address);
}
