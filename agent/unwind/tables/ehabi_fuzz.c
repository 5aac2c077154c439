#include <stdlib.h>

#include "agent/unwind/tables/ehabi.h"
#include "agent/unwind/tables/fake_module.h"

enum { CODE_OFFSET = 0x1000, LARGEST_INDEX = 24 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t index_size = 8; index_size <= LARGEST_INDEX; index_size += 8) {
    struct xa_fake_module fake;
    const struct xa_module *module = xa_fake_module(&fake, data, size, PT_ARM_EXIDX, index_size);
    struct xa_rule rule;
    if (!xa_ehabi_rule(module, module->bias + CODE_OFFSET, &rule)) continue;
    if (rule.cfa_register > XA_ARM_PC || rule.count > XA_ARM_PC + 1) abort();
    for (size_t i = 0; i < rule.count; i++) {
      if (rule.restores[i].target > XA_ARM_PC) abort();
    }
  }
  return 0;
}
