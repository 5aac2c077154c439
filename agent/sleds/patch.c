/* A function stops being timed before its sleds change, and starts after they have. In between, its
 * sleds may reach the hooks while it is counted, and the hooks count. So the order in which its
 * sleds change does not matter, and no call is lost or counted twice. */
#include "agent/sleds/patch.h"

#include "agent/sleds/rewrite.h"

enum { COUNTERS = XA_COUNTER_PAGES * XA_COUNTERS_PER_PAGE };

static _Atomic uint32_t counter_owners[COUNTERS];
static uint32_t counters_used;

static bool sees_exits(const struct xa_host_function *function, enum xa_state state) {
  return state == XA_TIMED || (state == XA_COUNTED && function->counts_at_exit);
}

static void publish_state(uint32_t id, enum xa_state state) {
  struct xa_host_function *function = xa_function(id);
  bool loses_exits = sees_exits(function, XA_PEEK(function->state)) && !sees_exits(function, state);
  XA_POKE(xa_function_detours[id], state != XA_TIMED || XA_PEEK(function->is_user_patched));
  /* Release: a hook that finds the state must find the record filled in. */
  atomic_store_explicit(&function->state, state, memory_order_release);
  if (loses_exits) xa_function_orphan_calls(id);
}

static void mark_pending(uint32_t id) {
  struct xa_host_function *function = xa_function(id);
  if (function->is_pending || function->sled_count == 0) return;
  function->is_pending = true;
  function->next_pending = function->object->first_pending;
  function->object->first_pending = id;
}

void xa_patch_want(uint32_t id, enum xa_state state) {
  struct xa_host_function *function = xa_function(id);
  if (state == XA_COUNTED && XA_PEEK(function->counter) == XA_NO_COUNTER &&
      counters_used < COUNTERS) {
    atomic_store(&counter_owners[counters_used], id);
    atomic_store(&function->counter, (uint16_t)counters_used++);
  }
  if (state != XA_COUNTED) function->inline_slot = XA_NO_SLOT;
  function->wanted_state = state;
  if (state != XA_TIMED || !function->object) publish_state(id, state);
  mark_pending(id);
}

void xa_patch_want_inline(uint32_t id, uint8_t slot) {
  xa_function(id)->inline_slot = slot;
  mark_pending(id);
}

void xa_patch_want_user(uint32_t id, bool is_patched) {
  struct xa_host_function *function = xa_function(id);
  XA_POKE(function->is_user_patched, is_patched);
  publish_state(id, XA_PEEK(function->state));
  mark_pending(id);
}

static const struct xa_sled *entry_of(const struct xa_host_function *function) {
  for (size_t i = function->first_sled; i < xa_function_sleds_end(function); i++) {
    if (xa_sled_is_entry(&function->object->sleds[i])) return &function->object->sleds[i];
  }
  return NULL;
}

bool xa_patch_can_count_inline(uint32_t id) {
  const struct xa_host_function *function = xa_function(id);
  const struct xa_sled *entry = entry_of(function);
  return entry && !function->counts_at_exit && !XA_PEEK(function->is_user_patched) &&
         xa_arch_can_count_inline(function->object->code_start + entry->offset);
}

bool xa_patch_counts_in_slot(uint32_t id, uint8_t slot) {
  const struct xa_sled *entry = entry_of(xa_function(id));
  return entry && entry->setting.action == XA_SLED_COUNT_INLINE &&
         entry->setting.inline_slot == slot;
}

bool xa_patch_is_hooked(uint32_t id) {
  const struct xa_host_function *function = xa_function(id);
  for (size_t i = function->first_sled; i < xa_function_sleds_end(function); i++) {
    const struct xa_sled *sled = &function->object->sleds[i];
    if (!xa_sled_is_event(sled) && sled->setting.action != XA_SLED_HOOK) return false;
  }
  return function->sled_count > 0;
}

uint32_t xa_patch_counter_owner(uint32_t counter) {
  return atomic_load(&counter_owners[counter]);
}

/* A function whose sleds could not all be hooked goes back to being counted, cheaply, and the
 * governor may try again. */
static void start_timing(uint32_t id) {
  if (xa_patch_is_hooked(id)) {
    publish_state(id, XA_TIMED);
  } else if (XA_PEEK(xa_function(id)->state) == XA_COUNTED) {
    xa_patch_want(id, XA_COUNTED);
  }
}

void xa_patch_object(struct xa_object *object) {
  while (object->first_pending) {
    xa_rewrite_pending(object);
    uint32_t next = object->first_pending;
    object->first_pending = 0;
    while (next) {
      uint32_t id = next;
      struct xa_host_function *function = xa_function(id);
      next = function->next_pending;
      function->is_pending = false;
      if (function->wanted_state == XA_TIMED) start_timing(id);
    }
  }
}
