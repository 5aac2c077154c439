/* The C library's allocation functions. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "agent/heap/hooks/hook.h"
#include "agent/heap/hooks/next.h"
#include "agent/heap/sampler.h"
#include "agent/heap/tracker.h"

XA_SLOW_PATH void *allocate(size_t size, void *(*next)(size_t), const void *caller) {
  return xa_tracker_allocated(next(size), size, caller);
}

XA_HOOK void *malloc(size_t size) {
  if (xa_sampler_skips(size)) return xa_next_allocator.malloc(size);
  return allocate(size, xa_next_allocator.malloc, XA_CALLER);
}

XA_HOOK void *valloc(size_t size) {
  return allocate(size, xa_next_allocator.valloc, XA_CALLER);
}

XA_HOOK void *pvalloc(size_t size) {
  return allocate(size, xa_next_allocator.pvalloc, XA_CALLER);
}

XA_SLOW_PATH void *allocate_zeroed(size_t count, size_t size, const void *caller) {
  return xa_tracker_allocated(xa_next_allocator.calloc(count, size), count * size, caller);
}

/* If the product overflows, the call fails, and what it was charged does no harm. */
XA_HOOK void *calloc(size_t count, size_t size) {
  if (xa_sampler_skips(count * size)) return xa_next_allocator.calloc(count, size);
  return allocate_zeroed(count, size, XA_CALLER);
}

XA_SLOW_PATH void *allocate_aligned(size_t alignment, size_t size, void *(*next)(size_t, size_t),
                                    const void *caller) {
  return xa_tracker_allocated(next(alignment, size), size, caller);
}

XA_HOOK void *aligned_alloc(size_t alignment, size_t size) {
  if (xa_sampler_skips(size)) return xa_next_allocator.aligned_alloc(alignment, size);
  return allocate_aligned(alignment, size, xa_next_allocator.aligned_alloc, XA_CALLER);
}

XA_HOOK void *memalign(size_t alignment, size_t size) {
  if (xa_sampler_skips(size)) return xa_next_allocator.memalign(alignment, size);
  return allocate_aligned(alignment, size, xa_next_allocator.memalign, XA_CALLER);
}

XA_SLOW_PATH int allocate_into(void **block, size_t alignment, size_t size, const void *caller) {
  int error = xa_next_allocator.posix_memalign(block, alignment, size);
  if (!error) xa_tracker_allocated(*block, size, caller);
  return error;
}

XA_HOOK int posix_memalign(void **block, size_t alignment, size_t size) {
  if (xa_sampler_skips(size)) return xa_next_allocator.posix_memalign(block, alignment, size);
  return allocate_into(block, alignment, size, XA_CALLER);
}

/* A resize is a free and a new allocation, whether or not the block moves. NULL means failure,
 * except for size 0, where it means that the block was freed. */
XA_SLOW_PATH void *resize_seen(void *block, size_t size, const void *caller) {
  struct xa_live_claim claim = xa_tracker_detach(block);
  void *resized = xa_next_allocator.realloc(block, size);
  xa_tracker_settle(claim, resized || size == 0);
  return xa_tracker_allocated(resized, size, caller);
}

XA_ALWAYS_INLINE void *resize(void *block, size_t size, const void *caller) {
  if (!xa_tracker_may_track(block) && xa_sampler_skips(size))
    return xa_next_allocator.realloc(block, size);
  return resize_seen(block, size, caller);
}

XA_HOOK void *realloc(void *block, size_t size) {
  return resize(block, size, XA_CALLER);
}

/* Not forwarded: glibc's would come back through realloc, and mimalloc's would not. */
XA_HOOK void *reallocarray(void *block, size_t count, size_t size) {
  if (!__builtin_mul_overflow(count, size, &size)) return resize(block, size, XA_CALLER);
  errno = ENOMEM;
  return NULL;
}

XA_SLOW_PATH void free_seen(void *block) {
  xa_tracker_freeing(block);
  xa_next_allocator.free(block);
}

XA_HOOK void free(void *block) {
  if (xa_tracker_may_track(block)) {
    free_seen(block);
  } else {
    xa_next_allocator.free(block);
  }
}

/* C23's. The size is only a hint, and the next allocator may be older than these. */
XA_HOOK void free_sized(void *block, size_t size) {
  (void)size;
  free(block);
}

XA_HOOK void free_aligned_sized(void *block, size_t alignment, size_t size) {
  (void)alignment;
  (void)size;
  free(block);
}
