/* The handlers that a program sets through Clang's XRay API, and the way to them from a sled. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "agent/arch/hooks.h"

/* An id in the API is a function's number in its object, below the object's number. */
#define XA_XRAY_FUNCTION_BITS 24

typedef void xa_xray_handler(int32_t id, int kind);
typedef void xa_xray_argument_handler(int32_t id, int kind, uint64_t first_argument);
typedef void xa_xray_custom_handler(void *data, size_t size);
typedef void xa_xray_typed_handler(size_t type, const void *data, size_t size);

/* Each is loaded once for an event, and skipped if it is NULL. Setters wait for nobody, so a
 * handler may still be called just after its removal. */
struct xa_xray_handlers {
  _Atomic(xa_xray_handler *) plain;
  _Atomic(xa_xray_argument_handler *) with_argument;
  _Atomic(xa_xray_custom_handler *) custom;
  _Atomic(xa_xray_typed_handler *) typed;
};
extern XA_HIDDEN struct xa_xray_handlers xa_xray_handlers;

/* Context: hooks, with the recorder not claimed. The handler may use any register, and libc. */
void xa_xray_deliver(xa_event event, uintptr_t first_argument);
