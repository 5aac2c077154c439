#include "agent/heap/hooks/routes.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "agent/heap/sampler.h"
#include "agent/modules/modules.h"
#include "agent/threads/next.h"

enum { PROBE_BYTES = 64, LONGEST_NAME = 64 };

struct xa_route xa_new_routes[XA_NEW_FORMS];
struct xa_route xa_delete_routes[XA_DELETE_FORMS];

static void *find_operator(const char *stem, unsigned form) {
  char name[LONGEST_NAME];
  char *end = stpcpy(name, stem);
  if (form & XA_SIZED) end = stpcpy(end, XA_SIZE_T);
  if (form & XA_ALIGNED) end = stpcpy(end, XA_ALIGN_T);
  if (form & XA_NOTHROW) stpcpy(end, XA_NOTHROW_T);
  return xa_next_symbol(name);
}

/* An allocator's own operator is one that lies beside a malloc. */
static enum xa_route_kind kind_of(const void *next) {
  if (!next) return XA_ROUTE_NONE;
  const struct xa_module *module = xa_module_at((uintptr_t)next);
  bool is_allocators = module && module == xa_module_at((uintptr_t)xa_next_symbol("malloc"));
  return is_allocators ? XA_ROUTE_COUNT : XA_ROUTE_PASS;
}

static enum xa_route_kind publish(struct xa_route *route, void *next, enum xa_route_kind kind) {
  atomic_store(&route->next, next);
  atomic_store(&route->kind, kind);
  return kind;
}

enum xa_route_kind xa_route_delete(unsigned form) {
  enum xa_route_kind kind = atomic_load(&xa_delete_routes[form].kind);
  if (kind != XA_ROUTE_UNKNOWN) return kind;
  void *next = find_operator(form & XA_ARRAY ? XA_DELETE_ARRAY : XA_DELETE, form);
  return publish(&xa_delete_routes[form], next, kind_of(next));
}

/* Even an allocator's own operator may go through a hook: jemalloc's aligned forms call
 * aligned_alloc. Only a trial tells. */
static bool leads_to_a_hook(xa_new_function *next, unsigned form) {
  unsigned delete_form = form & (XA_ARRAY | XA_ALIGNED);
  if (xa_route_delete(delete_form) == XA_ROUTE_NONE) return false;
  xa_delete_function *delete = atomic_load(&xa_delete_routes[delete_form].next);

  static const char nothrow_tag;
  size_t tag = (uintptr_t)&nothrow_tag;
  size_t budget = xa_sampler_mask();
  void *block = next(PROBE_BYTES, form & XA_ALIGNED ? PROBE_BYTES : tag, tag);
  bool seen = xa_sampler_unmask(budget);
  delete (block, PROBE_BYTES, 0);
  return seen;
}

enum xa_route_kind xa_route_new(unsigned form) {
  struct xa_route *route = &xa_new_routes[form];
  enum xa_route_kind kind = atomic_load(&route->kind);
  if (kind != XA_ROUTE_UNKNOWN) return kind;
  void *next = find_operator(form & XA_ARRAY ? XA_NEW_ARRAY : XA_NEW, form);
  /* Publish before the trial, in which the allocator may start up and use this operator. */
  kind = publish(route, next, kind_of(next));
  if (kind != XA_ROUTE_COUNT) return kind;
  /* The first trial may meet such a start-up, so believe only the second. */
  (void)leads_to_a_hook(next, form);
  return leads_to_a_hook(next, form) ? publish(route, next, XA_ROUTE_PASS) : kind;
}

__attribute__((constructor(101))) static void route_all_at_start(void) {
  for (unsigned form = 0; form < XA_DELETE_FORMS; form++) xa_route_delete(form);
  for (unsigned form = 0; form < XA_NEW_FORMS; form++) xa_route_new(form);
}
