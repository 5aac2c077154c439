/* AArch64's part of arch.h. */
#pragma once

#include <stdint.h>

#define XA_ARCH_SAVED_WORDS 12 /* x19 to x28, and the frame record. */
#include "agent/arch/arm_family/witness.h"

#define XA_ARCH_AREA_HEADER_SIZE 0
#define XA_ARCH_HOOK_STUB_SIZE 48
#define XA_ARCH_COUNT_STUB_SIZE 72
#define XA_ARCH_BRANCH_REACH (((uintptr_t)1 << 27) - 64)
#define XA_ARCH_HAS_LONG_JUMPS 1
#define XA_ARCH_SLED_SIZE 32
#define XA_ARCH_LONGEST_SLED 36
#define XA_ARCH_SWITCH_STEPS 2

/* No isb: waiting for earlier instructions costs more than the few cycles that it would fix. */
static inline uint64_t xa_arch_ticks(void) {
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

static inline void xa_arch_prefetch(uintptr_t address) {
  __builtin_prefetch((const void *)address);
}
