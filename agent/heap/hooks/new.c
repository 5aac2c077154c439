/* C++'s operator new, in its eight forms. std::bad_alloc passes through these frames, so none of
 * them holds anything that would need undoing. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#include "agent/guard.h"
#include "agent/heap/hooks/hook.h"
#include "agent/heap/hooks/routes.h"
#include "agent/heap/sampler.h"
#include "agent/heap/tracker.h"

#define GET_NEW_HANDLER "_ZSt15get_new_handlerv"
#define THROW_BAD_ALLOC "_ZSt17__throw_bad_allocv"

typedef void new_handler(void);

/* Null unless the host was linked with a C++ library. */
XA_HOOK new_handler *linked_get_new_handler(void) __asm__(GET_NEW_HANDLER);
XA_HOOK void linked_throw_bad_alloc(void) __asm__(THROW_BAD_ALLOC);

XA_SLOW_PATH void *allocate_seen(size_t size, size_t second, size_t third, unsigned form,
                                 const void *caller);

XA_ALWAYS_INLINE void *allocate(size_t size, size_t second, size_t third, unsigned form,
                                const void *caller) {
  const struct xa_route *route = &xa_new_routes[form];
  enum xa_route_kind kind = atomic_load(&route->kind);
  if (XA_LIKELY(kind == XA_ROUTE_PASS || (kind == XA_ROUTE_COUNT && xa_sampler_skips(size)))) {
    xa_new_function *next = atomic_load_explicit(&route->next, memory_order_relaxed);
    return next(size, second, third);
  }
  return allocate_seen(size, second, third, form, caller);
}

/* The exported name is the host's replacement if it has one; `own_...` is always the hook. */
#define DEFINE_NEW(name, symbol, form)                                \
  static void *own_##name(size_t size, size_t second, size_t third) { \
    return allocate(size, second, third, form, XA_CALLER);            \
  }                                                                   \
  XA_HOOK xa_new_function name __asm__(symbol) __attribute__((alias("own_" #name)))

DEFINE_NEW(new_plain, XA_NEW, XA_PLAIN);
DEFINE_NEW(new_array, XA_NEW_ARRAY, XA_ARRAY);
DEFINE_NEW(new_aligned, XA_NEW XA_ALIGN_T, XA_ALIGNED);
DEFINE_NEW(new_array_aligned, XA_NEW_ARRAY XA_ALIGN_T, XA_ARRAY | XA_ALIGNED);
DEFINE_NEW(new_nothrow, XA_NEW XA_NOTHROW_T, XA_NOTHROW);
DEFINE_NEW(new_array_nothrow, XA_NEW_ARRAY XA_NOTHROW_T, XA_ARRAY | XA_NOTHROW);
DEFINE_NEW(new_aligned_nothrow, XA_NEW XA_ALIGN_T XA_NOTHROW_T, XA_ALIGNED | XA_NOTHROW);
DEFINE_NEW(new_array_aligned_nothrow, XA_NEW_ARRAY XA_ALIGN_T XA_NOTHROW_T,
           XA_ARRAY | XA_ALIGNED | XA_NOTHROW);

/* The rest is for XA_ROUTE_NONE, and does what the standard says of the default operators. */

/* The host's replacement for a simpler form, which this form must call; NULL if there is none. */
static xa_new_function *replacement_behind(unsigned form) {
  /* Volatile, or the compiler would take an alias and its target to be equal. */
  static xa_new_function *const volatile exported[] = {new_plain, new_array, new_aligned,
                                                       new_array_aligned};
  static xa_new_function *const own[] = {own_new_plain, own_new_array, own_new_aligned,
                                         own_new_array_aligned};
  while (form & (XA_NOTHROW | XA_ARRAY)) {
    form &= ~(unsigned)(form & XA_NOTHROW ? XA_NOTHROW : XA_ARRAY);
    if (exported[form] != own[form]) return exported[form];
  }
  return NULL;
}

/* Finds a function of the C++ library that a plugin brought. Only when memory has run out. */
static void *find_in_cxx_library(const char *name) {
  xa_guard_enter();
  void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) library = dlopen("libc++.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) library = dlopen("libstdc++.so.6", RTLD_LAZY);
  void *function = library ? dlsym(library, name) : NULL;
  xa_guard_leave();
  return function;
}

/* Returns only if the host's new-handler did, which asks for another try. */
static void handle_exhaustion(void) {
  new_handler *(*get_handler)(void) = linked_get_new_handler;
  if (!get_handler) get_handler = find_in_cxx_library(GET_NEW_HANDLER);
  new_handler *handler = get_handler ? get_handler() : NULL;
  if (!handler) handler = linked_throw_bad_alloc;
  if (!handler) handler = find_in_cxx_library(THROW_BAD_ALLOC);
  if (!handler) abort(); /* As an uncaught exception would: the caller cannot take NULL. */
  handler();
}

/* C cannot catch what a new-handler throws, so the nothrow forms fail without calling it. */
static void *allocate_by_default(size_t size, size_t alignment, unsigned form) {
  size = XA_MAX(size, 1);
  for (;;) {
    size_t budget = xa_sampler_mask(); /* Our caller counts the block. */
    void *block = form & XA_ALIGNED ? memalign(alignment, size) : malloc(size);
    xa_sampler_unmask(budget);
    if (block || (form & XA_NOTHROW)) return block;
    handle_exhaustion();
  }
}

XA_SLOW_PATH void *allocate_seen(size_t size, size_t second, size_t third, unsigned form,
                                 const void *caller) {
  enum xa_route_kind kind = xa_route_new(form);
  xa_new_function *next = atomic_load(&xa_new_routes[form].next);
  if (kind == XA_ROUTE_COUNT) return xa_tracker_allocated(next(size, second, third), size, caller);
  if (kind == XA_ROUTE_NONE) next = replacement_behind(form);
  if (next) return next(size, second, third);
  return xa_tracker_allocated(allocate_by_default(size, second, form), size, caller);
}
