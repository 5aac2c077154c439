#include "agent/unwind/unwind.h"

struct xa_unwound xa_unwind_from(const void *return_address, xa_frame *frames, size_t capacity) {
  uintptr_t call = (uintptr_t)return_address - 1;
  if (capacity > 0) frames[0] = xa_frame_in(xa_module_at(call), call);
  return (struct xa_unwound){.count = capacity > 0, .truncated = true};
}
