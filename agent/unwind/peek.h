/* Reads at addresses that may be wild. The kernel is asked about each page first, except in the
 * part of this thread's own stack that is in use, which cannot go away.
 * Context: any. No lock, no malloc, errno kept. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Readable addresses. Valid for one walk, on one thread; {0} knows of none. */
struct xa_peeker {
  uintptr_t start, size;
};

/* Starts from what is known of the stack at `sp`. */
struct xa_peeker xa_peeker_for_stack(uintptr_t sp);

/* Makes the peeker cover these bytes, at most a word of them, if they are readable. */
bool xa_peeker_probe(struct xa_peeker *peeker, uintptr_t address, size_t size);

/* Other functions' frames are not ours to read, as a sanitizer sees it. */
__attribute__((no_sanitize("address", "thread"))) static inline bool xa_peek(
    struct xa_peeker *peeker, uintptr_t address, size_t size, uintptr_t *value) {
  uintptr_t offset = address - peeker->start;
  bool known = offset < peeker->size && size <= peeker->size - offset;
  if (XA_UNLIKELY(!known) && !xa_peeker_probe(peeker, address, size)) return false;
  __builtin_assume(address != 0); /* The first page is never found readable. */
  if (size == sizeof *value) {
    typedef uintptr_t __attribute__((aligned(1), may_alias)) any_word;
    *value = *(const any_word *)address;
    return true;
  }
  *value = 0;
  while (size > 0) *value = *value << 8 | ((const uint8_t *)address)[--size];
  return true;
}

/* Whether `sp` belongs to the very first frame of the process. */
bool xa_is_process_stack_top(uintptr_t sp);
