/* The memory, near one module's code, that holds its stubs. It is executable from the start, and
 * writable only while the module's code is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/arch/arch.h"

struct xa_area {
  uintptr_t start, count_stubs, end;
  uint32_t count_stub_capacity, count_stubs_used;
};

/* Maps an area within a branch's reach of the code, or failing that anywhere. `floor` is where the
 * code's module begins. Context, for both: the sleds' lock. */
bool xa_area_map(struct xa_area *area, uintptr_t floor, uintptr_t code_end, size_t sleds,
                 size_t functions);
void xa_area_unmap(struct xa_area *area);

static inline uintptr_t xa_area_hook_stub(const struct xa_area *area, size_t sled) {
  return area->start + XA_ARCH_AREA_HEADER_SIZE + sled * XA_ARCH_HOOK_STUB_SIZE;
}

static inline uintptr_t xa_area_count_stub(const struct xa_area *area, size_t index) {
  return area->count_stubs + index * XA_ARCH_COUNT_STUB_SIZE;
}
