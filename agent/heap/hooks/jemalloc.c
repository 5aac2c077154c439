/* jemalloc's own interface, whose blocks may be mixed with those of malloc and free.
 *
 * Some hosts, such as BoringSSL, test a weak reference to learn whether these exist, and will find
 * ours. So without jemalloc they still work, on top of the host's malloc. */
#include <malloc.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "agent/heap/hooks/hook.h"
#include "agent/heap/sampler.h"
#include "agent/heap/tracker.h"
#include "agent/threads/next.h"

enum { FLAGS_LOG_ALIGNMENT = 0x3f, FLAG_ZERO = 0x40 };

struct interface {
  void *(*mallocx)(size_t size, int flags);
  void *(*rallocx)(void *block, size_t size, int flags);
  size_t (*xallocx)(void *block, size_t size, size_t extra, int flags);
  void (*dallocx)(void *block, int flags);
  void (*sdallocx)(void *block, size_t size, int flags);
};

static void *plain_mallocx(size_t size, int flags) {
  size_t alignment = (size_t)(UINT64_C(1) << (flags & FLAGS_LOG_ALIGNMENT));
  size_t budget = xa_sampler_mask(); /* The hook that led here counts the block. */
  void *block = memalign(XA_MAX(alignment, alignof(max_align_t)), size);
  xa_sampler_unmask(budget);
  if (block && (flags & FLAG_ZERO)) memset(block, 0, malloc_usable_size(block));
  return block;
}

static void *plain_rallocx(void *block, size_t size, int flags) {
  void *moved = plain_mallocx(size, flags);
  if (!moved) return NULL;
  memcpy(moved, block, XA_MIN(size, malloc_usable_size(block)));
  free(block);
  return moved;
}

static size_t plain_xallocx(void *block, size_t size, size_t extra, int flags) {
  (void)size;
  (void)extra;
  (void)flags;
  return malloc_usable_size(block);
}

static void plain_dallocx(void *block, int flags) {
  (void)flags;
  free(block);
}

static void plain_sdallocx(void *block, size_t size, int flags) {
  (void)size;
  plain_dallocx(block, flags);
}

static _Atomic(const struct interface *) chosen;

XA_SLOW_PATH const struct interface *choose(void) {
  static const struct interface plain = {plain_mallocx, plain_rallocx, plain_xallocx, plain_dallocx,
                                         plain_sdallocx};
  static struct interface real;
  real.mallocx = xa_next_symbol("mallocx");
  if (real.mallocx) {
    real.rallocx = xa_next_symbol("rallocx");
    real.xallocx = xa_next_symbol("xallocx");
    real.dallocx = xa_next_symbol("dallocx");
    real.sdallocx = xa_next_symbol("sdallocx");
  }
  bool complete = real.mallocx && real.rallocx && real.xallocx && real.dallocx && real.sdallocx;
  atomic_store(&chosen, complete ? &real : &plain);
  return atomic_load(&chosen);
}

XA_ALWAYS_INLINE const struct interface *next(void) {
  const struct interface *interface = atomic_load(&chosen);
  return XA_LIKELY(interface) ? interface : choose();
}

__attribute__((constructor(101))) static void choose_at_start(void) {
  next();
}

XA_HOOK void *mallocx(size_t size, int flags) {
  if (xa_sampler_skips(size)) return next()->mallocx(size, flags);
  return xa_tracker_allocated(next()->mallocx(size, flags), size, XA_CALLER);
}

XA_HOOK void *rallocx(void *block, size_t size, int flags) {
  struct xa_live_claim claim = xa_tracker_detach(block);
  void *resized = next()->rallocx(block, size, flags);
  xa_tracker_settle(claim, resized);
  return xa_tracker_allocated(resized, size, XA_CALLER);
}

/* Resizes in place, to between `size` and `size + extra`; a smaller result is a failure. */
XA_HOOK size_t xallocx(void *block, size_t size, size_t extra, int flags) {
  size_t usable = next()->xallocx(block, size, extra, flags);
  if (usable >= size) {
    xa_tracker_freeing(block);
    xa_tracker_allocated(block, size + XA_MIN(extra, usable - size), XA_CALLER);
  }
  return usable;
}

XA_HOOK void dallocx(void *block, int flags) {
  if (xa_tracker_may_track(block)) xa_tracker_freeing(block);
  next()->dallocx(block, flags);
}

XA_HOOK void sdallocx(void *block, size_t size, int flags) {
  if (xa_tracker_may_track(block)) xa_tracker_freeing(block);
  next()->sdallocx(block, size, flags);
}
