/* Where each form of C++'s operator new and operator delete goes after its hook.
 *
 * The C++ library's operators, and most replacements, get their memory from malloc, where it is
 * counted. An allocator's own operators do not, so their hooks must count. A block that both
 * counted would be in the profile twice. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/macros.h"

/* A form is a set of these. Only delete can be sized, and not together with nothrow. */
enum {
  XA_PLAIN = 0,
  XA_ARRAY = 1,
  XA_ALIGNED = 2,
  XA_NOTHROW = 4,
  XA_SIZED = 8,
  XA_NEW_FORMS = 8,
  XA_DELETE_FORMS = 12,
};

/* The pieces of the mangled names. */
#if __SIZEOF_SIZE_T__ == 8
#define XA_SIZE_T "m"
#else
#define XA_SIZE_T "j"
#endif
#define XA_NEW "_Znw" XA_SIZE_T
#define XA_NEW_ARRAY "_Zna" XA_SIZE_T
#define XA_DELETE "_ZdlPv"
#define XA_DELETE_ARRAY "_ZdaPv"
#define XA_ALIGN_T "St11align_val_t"
#define XA_NOTHROW_T "RKSt9nothrow_t"

/* Every form takes one to three words in registers and ignores any more, so one type serves all. */
typedef void *xa_new_function(size_t size, size_t second, size_t third);
typedef void xa_delete_function(void *block, size_t second, size_t third);

enum xa_route_kind {
  XA_ROUTE_UNKNOWN,
  XA_ROUTE_PASS,  /* The next operator leads to other hooks. */
  XA_ROUTE_COUNT, /* It does not. */
  XA_ROUTE_NONE,  /* There is none: the C++ library is static, or private to a plugin. */
};

struct xa_route {
  _Atomic(enum xa_route_kind) kind; /* Set after `next`. */
  _Atomic(void *) next;
};

extern XA_HIDDEN struct xa_route xa_new_routes[XA_NEW_FORMS];
extern XA_HIDDEN struct xa_route xa_delete_routes[XA_DELETE_FORMS];

/* Both find the route if it is still unknown, and return its kind. */
enum xa_route_kind xa_route_new(unsigned form);
enum xa_route_kind xa_route_delete(unsigned form);
