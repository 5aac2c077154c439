#include "agent/xray_api/handlers.h"

#include "agent/arch/outside.h"
#include "agent/sleds/functions.h"
#include "agent/sleds/object.h"

struct xa_xray_handlers xa_xray_handlers;

/* Acquire: a handler must find what the program set up before it set the handler. */
#define HANDLER(name) atomic_load_explicit(&xa_xray_handlers.name, memory_order_acquire)

struct call {
  xa_xray_handler *plain;
  xa_xray_argument_handler *with_argument;
  int32_t id;
  int kind;
  uintptr_t first_argument;
};

struct event {
  xa_xray_custom_handler *custom;
  xa_xray_typed_handler *typed;
  uintptr_t type;
  const void *data;
  uintptr_t size;
};

static void deliver_call(void *argument) {
  const struct call *call = argument;
  if (call->with_argument) {
    call->with_argument(call->id, call->kind, call->first_argument);
  } else {
    call->plain(call->id, call->kind);
  }
}

void xa_xray_deliver(xa_event event, uintptr_t first_argument) {
  int kind = (int)XA_EVENT_KIND(event);
  xa_xray_argument_handler *with_argument =
      kind == XA_SLED_ENTRY_WITH_ARGUMENT ? HANDLER(with_argument) : NULL;
  xa_xray_handler *plain = HANDLER(plain);
  if (!with_argument && !plain) return;

  const struct xa_object *object = xa_function(XA_EVENT_FUNCTION(event))->object;
  uint32_t id = (uint32_t)XA_PEEK(object->number) << XA_XRAY_FUNCTION_BITS |
                (XA_EVENT_FUNCTION(event) - object->first_function + 1);
  xa_outside(deliver_call, &(struct call){plain, with_argument, (int32_t)id, kind, first_argument});
}

static void deliver_event(void *argument) {
  const struct event *event = argument;
  if (event->custom) {
    event->custom((void *)event->data, event->size);
  } else {
    event->typed(event->type, event->data, event->size);
  }
}

void xa_hook_custom_event(void *data, uintptr_t size) {
  xa_xray_custom_handler *custom = HANDLER(custom);
  if (custom) xa_outside(deliver_event, &(struct event){custom, NULL, 0, data, size});
}

void xa_hook_typed_event(uintptr_t type, const void *data, uintptr_t size) {
  xa_xray_typed_handler *typed = HANDLER(typed);
  if (typed) xa_outside(deliver_event, &(struct event){NULL, typed, type, data, size});
}
