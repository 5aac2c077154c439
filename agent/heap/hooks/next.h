/* The allocator that the host would have had without the agent. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

struct xa_allocator {
  void *(*malloc)(size_t size);
  void (*free)(void *block);
  void *(*calloc)(size_t count, size_t size);
  void *(*realloc)(void *block, size_t size);
  int (*posix_memalign)(void **block, size_t alignment, size_t size);
  void *(*aligned_alloc)(size_t alignment, size_t size);
  void *(*memalign)(size_t alignment, size_t size);
  void *(*valloc)(size_t size);
  void *(*pvalloc)(size_t size);
};

/* Callable at any time: the first call finds the real functions. That is before a second thread
 * exists, since starting one allocates, so the table needs no atomics. */
extern XA_HIDDEN struct xa_allocator xa_next_allocator;
