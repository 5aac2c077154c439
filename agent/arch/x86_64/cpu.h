/* x86-64's part of arch.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define XA_ARCH_AREA_HEADER_SIZE 64
#define XA_ARCH_HOOK_STUB_SIZE 32
#define XA_ARCH_COUNT_STUB_SIZE 64
#define XA_ARCH_BRANCH_REACH ((uintptr_t)INT32_MAX - 64)
#define XA_ARCH_HAS_LONG_JUMPS 0
#define XA_ARCH_LONGEST_SLED 22
#define XA_ARCH_SWITCH_STEPS 3
#define XA_ARCH_WITNESS_IS_SURE 1

/* Not rdtscp: waiting for earlier instructions costs more than the few cycles that it would fix. */
static inline uint64_t xa_arch_ticks(void) {
  return __builtin_ia32_rdtsc();
}

XA_ALWAYS_INLINE uintptr_t xa_arch_witness(uintptr_t sp) {
  return *(const volatile uintptr_t *)sp;
}

XA_ALWAYS_INLINE bool xa_arch_finds_witness(uintptr_t sp, uintptr_t witness) {
  return xa_arch_witness(sp) == witness;
}

/* The compiler drops its builtin from code that may not use vector registers. */
static inline void xa_arch_prefetch(uintptr_t address) {
  __asm__("prefetcht0 (%0)" : : "r"(address));
}
