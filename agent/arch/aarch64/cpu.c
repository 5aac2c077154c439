#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/arch/aarch64/layout.h"
#include "agent/arch/arm_family/family.h"
#include "base/relaxed.h"

/* Read by xa_arch_call_out() in trampoline.S. */
_Atomic uint32_t xa_vector_units;

/* Newer than Debian 12's C library. */
#define HAS_SME (1UL << 23)

void xa_arch_start(void) {
  bool has_sve = getauxval(AT_HWCAP) & HWCAP_SVE, has_sme = getauxval(AT_HWCAP2) & HAS_SME;
  XA_POKE(xa_vector_units, has_sve << HAS_SVE_BIT | has_sme << HAS_SME_BIT);
}

/* The architecture gives all cores one counter at a fixed rate. Linux lets every process read it,
 * and answers in its place on cores whose counter has errata. */
bool xa_arch_has_ticks(void) {
  return true;
}

/* The segment is one note, whose properties are each a type, a size, and data padded to 8 bytes. */
static bool asks_for_bti(const uint32_t *note, size_t size) {
  enum { HEADER_WORDS = 4, TYPE = 0, SIZE = 1, DATA = 2 };
  size_t words = size / sizeof *note;
  for (size_t at = HEADER_WORDS; at + DATA < words; at += DATA + (note[at + SIZE] + 7UL) / 8 * 2) {
    if (note[at + TYPE] == GNU_PROPERTY_AARCH64_FEATURE_1_AND) {
      return note[at + DATA] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
    }
  }
  return false;
}

/* An mprotect() without PROT_BTI would quietly take the guard off the host's code. */
int xa_arch_extra_protection(const ElfW(Phdr) * segments, size_t count, uintptr_t bias) {
  if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI)) return 0;
  for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
    if (segment->p_type == PT_GNU_PROPERTY &&
        asks_for_bti((const uint32_t *)(bias + segment->p_vaddr), segment->p_memsz)) {
      return PROT_BTI;
    }
  }
  return 0;
}

bool xa_isa_clean_range(uintptr_t start, uintptr_t end) {
  __builtin___clear_cache((char *)start, (char *)end);
  return true;
}
