#include "agent/xray_api/interface.h"

#include <stdatomic.h>

#include "agent/xray_api/objects.h"
#include "agent/xray_api/options.h"

/* Release: pairs with the acquire in handlers.c. */
#define SET_HANDLER(name, handler) \
  (is_ready() &&                   \
   (atomic_store_explicit(&xa_xray_handlers.name, handler, memory_order_release), true))

/* A library built with -fxray-shared does not load without these. Only its own trampolines read
 * them, and no sled is ever pointed at those. */
XA_EXPORT void *xa_stock_function __asm__("_ZN6__xray19XRayPatchedFunctionE");
XA_EXPORT void *xa_stock_argument __asm__("_ZN6__xray13XRayArgLoggerE");
XA_EXPORT void *xa_stock_custom_event __asm__("_ZN6__xray22XRayPatchedCustomEventE");
XA_EXPORT void *xa_stock_typed_event __asm__("_ZN6__xray21XRayPatchedTypedEventE");

/* Once it is, setting a handler takes no lock, and so is safe in a signal handler. */
static bool is_ready(void) {
  static _Atomic bool was_ready;
  if (!was_ready && xa_xray_prepare()) was_ready = true;
  return was_ready;
}

void __xray_init(void) {
  is_ready();
}

int __xray_set_handler(xa_xray_handler *handler) {
  return SET_HANDLER(plain, handler);
}

int __xray_remove_handler(void) {
  return SET_HANDLER(plain, NULL);
}

int __xray_set_handler_arg1(xa_xray_argument_handler *handler) {
  return SET_HANDLER(with_argument, handler);
}

int __xray_remove_handler_arg1(void) {
  return SET_HANDLER(with_argument, NULL);
}

int __xray_set_customevent_handler(xa_xray_custom_handler *handler) {
  return SET_HANDLER(custom, handler);
}

int __xray_remove_customevent_handler(void) {
  return SET_HANDLER(custom, NULL);
}

int __xray_set_typedevent_handler(xa_xray_typed_handler *handler) {
  return SET_HANDLER(typed, handler);
}

int __xray_remove_typedevent_handler(void) {
  return SET_HANDLER(typed, NULL);
}

/* By the name's address and not its text, as in Clang's runtime. */
uint16_t __xray_register_event_type(const char *name) {
  static _Atomic(const char *) names[UINT16_MAX];
  uint16_t type = 0;
  for (; type < UINT16_MAX; type++) {
    const char *known = NULL;
    if (atomic_compare_exchange_strong(&names[type], &known, name) || known == name) break;
  }
  return type;
}

int32_t __xray_pack_id(int32_t function, int32_t object) {
  return (int32_t)((uint32_t)object << XA_XRAY_FUNCTION_BITS | (uint32_t)function);
}

static int32_t function_in(int32_t id) {
  return id & ((1 << XA_XRAY_FUNCTION_BITS) - 1);
}

static int32_t object_in(int32_t id) {
  return (int32_t)((uint32_t)id >> XA_XRAY_FUNCTION_BITS);
}

int32_t __xray_unpack_function_id(int32_t id) {
  return function_in(id);
}

int32_t __xray_unpack_object_id(int32_t id) {
  return object_in(id);
}

enum xa_xray_status __xray_patch(void) {
  return xa_xray_set_patched(XA_XRAY_ALL, XA_XRAY_ALL, true);
}

enum xa_xray_status __xray_unpatch(void) {
  return xa_xray_set_patched(XA_XRAY_ALL, XA_XRAY_ALL, false);
}

enum xa_xray_status __xray_patch_function(int32_t id) {
  return xa_xray_set_patched(object_in(id), function_in(id), true);
}

enum xa_xray_status __xray_unpatch_function(int32_t id) {
  return xa_xray_set_patched(object_in(id), function_in(id), false);
}

uintptr_t __xray_function_address(int32_t id) {
  return xa_xray_function_address(object_in(id), function_in(id));
}

size_t __xray_max_function_id(void) {
  return xa_xray_function_count(0);
}

size_t __xray_num_objects(void) {
  xa_xray_reveal_libraries();
  return xa_xray_object_count();
}

static enum xa_xray_status set_object_patched(int32_t object, bool is_patched) {
  xa_xray_reveal_libraries();
  return object < 0 ? XA_XRAY_FAILED : xa_xray_set_patched(object, XA_XRAY_ALL, is_patched);
}

static enum xa_xray_status set_function_patched(int32_t object, int32_t function, bool is_patched) {
  xa_xray_reveal_libraries();
  return object < 0 || function < 0 ? XA_XRAY_FAILED
                                    : xa_xray_set_patched(object, function, is_patched);
}

enum xa_xray_status __xray_patch_object(int32_t object) {
  return set_object_patched(object, true);
}

enum xa_xray_status __xray_unpatch_object(int32_t object) {
  return set_object_patched(object, false);
}

enum xa_xray_status __xray_patch_function_in_object(int32_t function, int32_t object) {
  return set_function_patched(object, function, true);
}

enum xa_xray_status __xray_unpatch_function_in_object(int32_t function, int32_t object) {
  return set_function_patched(object, function, false);
}

uintptr_t __xray_function_address_in_object(int32_t function, int32_t object) {
  return xa_xray_function_address(object, function);
}

size_t __xray_max_function_id_in_object(int32_t object) {
  return xa_xray_function_count(object);
}

int32_t __xray_register_dso(const void *map, const void *map_end) {
  int32_t object = xa_xray_register_library(map, map_end);
  if (object > 0 && xa_xray_patches_before_main()) xa_xray_set_patched(object, XA_XRAY_ALL, true);
  return object;
}

bool __xray_deregister_dso(int32_t object) {
  return xa_xray_deregister_library(object);
}
