/* C++'s operator delete, in its twelve forms. */
#include <stdlib.h>

#include "agent/heap/hooks/hook.h"
#include "agent/heap/hooks/routes.h"
#include "agent/heap/recorder.h"

XA_SLOW_PATH void release_seen(void *block, size_t second, size_t third, unsigned form);

XA_ALWAYS_INLINE void release(void *block, size_t second, size_t third, unsigned form) {
  const struct xa_route *route = &xa_delete_routes[form];
  enum xa_route_kind kind = atomic_load(&route->kind);
  if (XA_LIKELY(kind == XA_ROUTE_PASS ||
                (kind == XA_ROUTE_COUNT && !xa_recorder_may_track(block)))) {
    xa_delete_function *next = atomic_load_explicit(&route->next, memory_order_relaxed);
    next(block, second, third);
  } else {
    release_seen(block, second, third, form);
  }
}

#define DEFINE_DELETE(name, symbol, form)               \
  XA_HOOK xa_delete_function name __asm__(symbol);      \
  void name(void *block, size_t second, size_t third) { \
    release(block, second, third, form);                \
  }

DEFINE_DELETE(delete_plain, XA_DELETE, XA_PLAIN)
DEFINE_DELETE(delete_array, XA_DELETE_ARRAY, XA_ARRAY)
DEFINE_DELETE(delete_aligned, XA_DELETE XA_ALIGN_T, XA_ALIGNED)
DEFINE_DELETE(delete_array_aligned, XA_DELETE_ARRAY XA_ALIGN_T, XA_ARRAY | XA_ALIGNED)
DEFINE_DELETE(delete_nothrow, XA_DELETE XA_NOTHROW_T, XA_NOTHROW)
DEFINE_DELETE(delete_array_nothrow, XA_DELETE_ARRAY XA_NOTHROW_T, XA_ARRAY | XA_NOTHROW)
DEFINE_DELETE(delete_aligned_nothrow, XA_DELETE XA_ALIGN_T XA_NOTHROW_T, XA_ALIGNED | XA_NOTHROW)
DEFINE_DELETE(delete_array_aligned_nothrow, XA_DELETE_ARRAY XA_ALIGN_T XA_NOTHROW_T,
              XA_ARRAY | XA_ALIGNED | XA_NOTHROW)
DEFINE_DELETE(delete_sized, XA_DELETE XA_SIZE_T, XA_SIZED)
DEFINE_DELETE(delete_array_sized, XA_DELETE_ARRAY XA_SIZE_T, XA_ARRAY | XA_SIZED)
DEFINE_DELETE(delete_sized_aligned, XA_DELETE XA_SIZE_T XA_ALIGN_T, XA_SIZED | XA_ALIGNED)
DEFINE_DELETE(delete_array_sized_aligned, XA_DELETE_ARRAY XA_SIZE_T XA_ALIGN_T,
              XA_ARRAY | XA_SIZED | XA_ALIGNED)

/* As the standard says, each form calls the next simpler one, which the host may have replaced. */
static void release_by_default(void *block, size_t alignment, unsigned form) {
  static xa_delete_function *const exported[] = {delete_plain, delete_array, delete_aligned,
                                                 delete_array_aligned};
  if (form & (XA_SIZED | XA_NOTHROW)) {
    exported[form & (XA_ARRAY | XA_ALIGNED)](block, alignment, 0);
  } else if (form & XA_ARRAY) {
    exported[form & XA_ALIGNED](block, alignment, 0);
  } else {
    free(block);
  }
}

XA_SLOW_PATH void release_seen(void *block, size_t second, size_t third, unsigned form) {
  if (xa_route_delete(form) == XA_ROUTE_NONE) {
    release_by_default(block, form & XA_SIZED ? third : second, form);
    return;
  }
  xa_recorder_freeing(block);
  xa_delete_function *next = atomic_load(&xa_delete_routes[form].next);
  next(block, second, third);
}
