#include "agent/sleds/states.h"

#include "agent/sleds/patch.h"

static enum xa_state first_state(const struct xa_host_function *function, bool is_profiling) {
  if (!is_profiling || function->rule == XA_RULE_IGNORED) return XA_OFF;
  return function->rule == XA_RULE_COUNTED ? XA_COUNTED : XA_TIMED;
}

void xa_states_begin(const struct xa_object *object, bool is_profiling) {
  for (uint32_t i = 0; i < object->function_count; i++) {
    uint32_t id = object->first_function + i;
    const struct xa_host_function *function = xa_function(id);
    if (function->rule == XA_RULE_ABSENT || function->sled_count == 0) continue;
    /* Sleds that nobody wants stay as they were compiled. */
    if (is_profiling || function->wanted_state != XA_OFF)
      xa_patch_want(id, first_state(function, is_profiling));
  }
}

void xa_states_end(const struct xa_object *object) {
  for (uint32_t id = object->first_function; id < object->first_function + object->function_count;
       id++) {
    XA_POKE(xa_function(id)->is_user_patched, false);
    xa_patch_want(id, XA_OFF);
  }
}
