/* The return address is in a register. A stub pushes it, and so does a function before it calls
 * another: somewhere in the XA_ARCH_SAVED_WORDS at the top of its frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define XA_ARCH_WITNESS_IS_SURE 0

XA_ALWAYS_INLINE uintptr_t xa_arch_witness(uintptr_t sp) {
  return ((const volatile uintptr_t *)sp)[-1];
}

/* Only the low bits are compared, as AArch64 may sign the rest. */
XA_ALWAYS_INLINE bool xa_arch_finds_witness(uintptr_t sp, uintptr_t witness) {
  for (int i = 1; i <= XA_ARCH_SAVED_WORDS; i++) {
    if ((uint32_t)((const volatile uintptr_t *)sp)[-i] == (uint32_t)witness) return true;
  }
  return false;
}
