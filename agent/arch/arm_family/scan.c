/* Looks for a branch back to a function's entry sled. A constant in the code may pass for one,
 * which costs a little speed and no accuracy. */
#include "agent/arch/arm_family/family.h"

enum { SLED_WORDS = XA_ARCH_SLED_SIZE / XA_WORD };

struct xa_code_traits xa_arch_scan(uintptr_t sled, size_t size) {
  struct xa_code_traits traits = {0};
  const uint32_t *code = (const uint32_t *)sled;
  size_t words = size / XA_WORD;
  for (size_t at = SLED_WORDS; at < words; at++) {
    if (at + SLED_WORDS < words && xa_isa_is_idle_sled(code + at)) {
      at += SLED_WORDS; /* A branch that follows a sled is a tail call, which does enter anew. */
      continue;
    }
    enum xa_flow flow = xa_isa_flow(code + at, sled);
    /* A loop shares its head with the sled only if nothing comes before it. */
    if (flow == XA_FLOW_PROLOGUE && at == SLED_WORDS) break;
    traits.loops_to_entry |= flow == XA_FLOW_TO_ENTRY;
    traits.calls_out |= flow == XA_FLOW_CALL;
  }
  traits.calls_out &= traits.loops_to_entry;
  return traits;
}
