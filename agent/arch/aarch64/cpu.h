/* Sleds are not patched on this CPU yet. */
#pragma once

#include <stdint.h>

#define XA_ARCH_AREA_HEADER_SIZE 64
#define XA_ARCH_HOOK_STUB_SIZE 32
#define XA_ARCH_COUNT_STUB_SIZE 64
#define XA_ARCH_BRANCH_REACH ((uintptr_t)1 << 24)
#define XA_ARCH_LONGEST_SLED 36
#define XA_ARCH_SWITCH_STEPS 0

static inline uint64_t xa_arch_ticks(void) {
  return 0;
}
static inline uintptr_t xa_arch_witness(uintptr_t sp) {
  return sp & 0;
}
