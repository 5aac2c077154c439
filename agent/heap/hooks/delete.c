/* C++'s operator delete, in its twelve forms. */
#include <stdlib.h>
#include <string.h>

#include "agent/heap/hooks/hook.h"
#include "agent/heap/hooks/routes.h"
#include "agent/heap/tracker.h"
#include "agent/modules/modules.h"
#include "agent/threads/next.h"

XA_SLOW_PATH void release_seen(void *block, size_t second, size_t third, unsigned form);

XA_ALWAYS_INLINE void release(void *block, size_t second, size_t third, unsigned form) {
  const struct xa_route *route = &xa_delete_routes[form];
  enum xa_route_kind kind = atomic_load(&route->kind);
  if (XA_LIKELY(kind == XA_ROUTE_PASS ||
                (kind == XA_ROUTE_COUNT && !xa_tracker_may_track(block)))) {
    xa_delete_function *next = atomic_load_explicit(&route->next, memory_order_relaxed);
    next(block, second, third);
  } else {
    release_seen(block, second, third, form);
  }
}

/* The exported name is the host's replacement if it has one; `own_...` is always the hook. */
#define DEFINE_DELETE(name, symbol, form)                            \
  static void own_##name(void *block, size_t second, size_t third) { \
    release(block, second, third, form);                             \
  }                                                                  \
  XA_HOOK xa_delete_function name __asm__(symbol) __attribute__((alias("own_" #name)));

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

/* Volatile, or the compiler would take an alias and its target to be equal. */
static xa_delete_function *const volatile exported[] = {delete_plain, delete_array, delete_aligned,
                                                        delete_array_aligned};

/* As the standard says, each form calls the next simpler one, which the host may have replaced. */
static unsigned simpler_form(unsigned form) {
  return form & (form & (XA_SIZED | XA_NOTHROW) ? XA_ARRAY | XA_ALIGNED : XA_ALIGNED);
}

static void release_by_default(void *block, size_t alignment, unsigned form) {
  if (simpler_form(form) == form) {
    free(block);
  } else {
    exported[simpler_form(form)](block, alignment, 0);
  }
}

XA_SLOW_PATH void release_seen(void *block, size_t second, size_t third, unsigned form) {
  if (xa_route_delete(form) == XA_ROUTE_NONE) {
    release_by_default(block, form & XA_SIZED ? third : second, form);
    return;
  }
  xa_tracker_freeing(block);
  xa_delete_function *next = atomic_load(&xa_delete_routes[form].next);
  next(block, second, third);
}

static bool is_in_cxx_library(const void *function) {
  const struct xa_module *module = xa_module_at((uintptr_t)function);
  return module && (strstr(module->path, "/libstdc++.so.") || strstr(module->path, "/libc++.so.") ||
                    strstr(module->path, "/libc++abi.so."));
}

/* Not so in a plugin that hides or deep-binds the agent, whose `free` may be another allocator's.
 */
static bool binds_as_the_program_does(void) {
  return (void *)free == xa_program_symbol("free") &&
         (void *)exported[XA_PLAIN] == xa_program_symbol(XA_DELETE) &&
         (void *)exported[XA_ARRAY] == xa_program_symbol(XA_DELETE_ARRAY);
}

/* The C++ library's operators only pass the block on, and each step would come back through a hook.
 * So the common forms go straight to where those steps end. The simplest come first. */
__attribute__((constructor(102))) static void take_shortcuts(void) {
  static const unsigned forms[] = {XA_PLAIN, XA_ARRAY, XA_SIZED, XA_ARRAY | XA_SIZED};
  static xa_delete_function *const own[] = {own_delete_plain, own_delete_array};
  if (xa_route_delete(XA_PLAIN) != XA_ROUTE_PASS || !binds_as_the_program_does()) return;
  for (size_t i = 0; i < XA_LENGTH(forms); i++) {
    unsigned form = forms[i], simpler = simpler_form(form);
    struct xa_route *route = &xa_delete_routes[form];
    if (xa_route_delete(form) != XA_ROUTE_PASS || !is_in_cxx_library(route->next)) continue;
    if (simpler == form) {
      route->next = (void *)free;
    } else if (exported[simpler] == own[simpler] && xa_route_delete(simpler) == XA_ROUTE_PASS) {
      route->next = xa_delete_routes[simpler].next;
    } else {
      route->next = (void *)exported[simpler];
    }
  }
}
