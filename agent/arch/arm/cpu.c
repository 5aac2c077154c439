#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/arch/arm_family/family.h"
#include "base/relaxed.h"

/* Read by xa_arch_call_out() in trampoline.S. */
_Atomic bool xa_has_32_doubles;

void xa_arch_start(void) {
  XA_POKE(xa_has_32_doubles, (getauxval(AT_HWCAP) & (HWCAP_ARM_VFPD32 | HWCAP_ARM_NEON)) != 0);
}

/* The cycle counter is privileged, and the generic timer is missing or closed on many systems, with
 * no way to ask but to take the SIGILL. Where it is open, the vDSO's clock reads it for us. */
bool xa_arch_has_ticks(void) {
  return false;
}

int xa_arch_extra_protection(const ElfW(Phdr) * segments, size_t count, uintptr_t bias) {
  (void)segments;
  (void)count;
  (void)bias;
  return 0;
}

/* __builtin___clear_cache() would not tell of a refusal. */
bool xa_isa_clean_range(uintptr_t start, uintptr_t end) {
  return syscall(__ARM_NR_cacheflush, start, end, 0) == 0;
}
