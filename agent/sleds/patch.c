/* A function stops being timed before its sleds change, and starts after they have. In between, its
 * sleds may reach the hooks while it is counted, and the hooks count. So the order in which its
 * sleds change does not matter, and no call is lost or counted twice. */
#include "agent/sleds/patch.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sleds/cores.h"
#include "base/log.h"

enum { COUNTERS = XA_COUNTER_PAGES * XA_COUNTERS_PER_PAGE };

static _Atomic uint32_t counter_owners[COUNTERS];
static uint32_t counters_used;

#define EACH_PENDING(id, object) \
  (uint32_t id = (object)->first_pending; (id) != 0; (id) = xa_function(id)->next_pending)
#define EACH_SLED(index, function)        \
  (size_t index = (function)->first_sled; \
   (index) < (function)->first_sled + (function)->sled_count; (index)++)

static bool is_entry(const struct xa_sled *sled) {
  return sled->kind == XA_SLED_ENTRY || sled->kind == XA_SLED_ENTRY_WITH_ARGUMENT;
}

static bool is_event(const struct xa_sled *sled) {
  return sled->kind >= XA_SLED_CUSTOM_EVENT;
}

static bool is_changing(const struct xa_sled *sled) {
  return sled->wanted.action != sled->setting.action ||
         sled->wanted.inline_slot != sled->setting.inline_slot;
}

static void publish_state(uint32_t id, enum xa_state state) {
  struct xa_host_function *function = xa_function(id);
  bool stops_timing = XA_PEEK(function->state) == XA_TIMED && state != XA_TIMED;
  XA_POKE(xa_function_detours[id], state != XA_TIMED || XA_PEEK(function->is_user_patched));
  /* Release: a hook that finds the state must find the record filled in. */
  atomic_store_explicit(&function->state, state, memory_order_release);
  if (!stops_timing) return;
  /* Its exits will go unseen, so the threads must forget the calls of it that they have open. */
  XA_POKE(function->untimed_at, XA_PEEK(xa_epoch) + 1);
  xa_epoch_advance();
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
  for
    EACH_SLED(i, function) {
      if (is_entry(&function->object->sleds[i])) return &function->object->sleds[i];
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
  for
    EACH_SLED(i, function) {
      const struct xa_sled *sled = &function->object->sleds[i];
      if (!is_event(sled) && sled->setting.action != XA_SLED_HOOK) return false;
    }
  return function->sled_count > 0;
}

uint32_t xa_patch_counter_owner(uint32_t counter) {
  return atomic_load(&counter_owners[counter]);
}

static bool ensure_count_stub(struct xa_object *object, uint32_t id, size_t sled) {
  struct xa_host_function *function = xa_function(id);
  if (function->count_stub != XA_NO_COUNTER) return true;
  uint16_t counter = XA_PEEK(function->counter);
  struct xa_area *area = &object->area;
  if (counter == XA_NO_COUNTER || area->count_stubs_used == area->count_stub_capacity) return false;
  function->count_stub = (uint16_t)area->count_stubs_used++;
  struct xa_sled_site site = xa_object_site(object, id, sled);
  xa_arch_write_count_stub(&site, counter);
  return true;
}

static enum xa_sled_action counting_action(struct xa_object *object, uint32_t id, size_t index) {
  const struct xa_host_function *function = xa_function(id);
  if (!is_entry(&object->sleds[index])) {
    return function->counts_at_exit ? XA_SLED_HOOK : XA_SLED_OFF;
  }
  if (function->counts_at_exit) return XA_SLED_OFF;
  if (function->inline_slot != XA_NO_SLOT) return XA_SLED_COUNT_INLINE;
  return ensure_count_stub(object, id, index) ? XA_SLED_COUNT_BY_STUB : XA_SLED_HOOK;
}

static enum xa_sled_action wanted_action(struct xa_object *object, uint32_t id, size_t index) {
  const struct xa_host_function *function = xa_function(id);
  const struct xa_sled *sled = &object->sleds[index];
  if (XA_PEEK(function->is_user_patched)) return XA_SLED_HOOK;
  if (is_event(sled)) {
    return sled->setting.action == XA_SLED_UNTOUCHED ? XA_SLED_UNTOUCHED : XA_SLED_OFF;
  }
  if (function->wanted_state == XA_COUNTED) return counting_action(object, id, index);
  return function->wanted_state == XA_TIMED ? XA_SLED_HOOK : XA_SLED_OFF;
}

/* Decides each sled's setting and writes the stubs that it needs. */
static void plan(struct xa_object *object, uint32_t id) {
  const struct xa_host_function *function = xa_function(id);
  for
    EACH_SLED(i, function) {
      struct xa_sled *sled = &object->sleds[i];
      uint8_t action = wanted_action(object, id, i);
      sled->wanted = (struct xa_sled_setting){
          action, action == XA_SLED_COUNT_INLINE ? function->inline_slot : 0};
      if (!is_changing(sled)) continue;
      struct xa_sled_site site = xa_object_site(object, id, i);
      if (!xa_arch_sled_holds(&site, sled->setting)) {
        xa_log(XA_LOG_INFO, "the sled at %#jx in %s holds another's bytes: left alone",
               (uintmax_t)(site.address - object->module->bias), object->module->path);
        sled->wanted = sled->setting;
      } else if (sled->setting.action == XA_SLED_UNTOUCHED) {
        xa_arch_write_hook_stub(&site);
        if (!object->first_switched && i == function->first_sled) object->first_switched = id;
      }
    }
}

static bool take_step(const struct xa_object *object, int step) {
  bool has_written = false;
  for
    EACH_PENDING(id, object) {
      const struct xa_host_function *function = xa_function(id);
    for
      EACH_SLED(i, function) {
        const struct xa_sled *sled = &object->sleds[i];
        if (!is_changing(sled)) continue;
        struct xa_sled_site site = xa_object_site(object, id, i);
        has_written |= xa_arch_switch_sled(&site, sled->setting, sled->wanted, step);
      }
    }
  return has_written;
}

/* Code stays executable throughout, as threads are running it. */
static bool protect(const struct xa_object *object, int extra) {
  const struct xa_area *area = &object->area;
  uintptr_t code = object->code_start & ~((uintptr_t)getpagesize() - 1);
  bool has_area =
      mprotect((void *)area->start, area->end - area->start, PROT_READ | PROT_EXEC | extra) == 0;
  if (!has_area && extra) return false;
  return mprotect((void *)code, object->code_end - code, object->protection | extra) == 0;
}

static bool rewrite(struct xa_object *object) {
  if (!xa_cores_can_resynchronise()) {
    XA_WARN_ONCE(
        "sleds cannot be patched safely without the membarrier system call; heap and CPU "
        "profiles are not affected");
    return false;
  }
  bool is_writable = protect(object, PROT_WRITE);
  if (is_writable) {
    if (!object->first_switched) xa_arch_write_area_header(object->area.start);
    for
      EACH_PENDING(id, object) plan(object, id);
    xa_cores_resynchronise();
    for (int step = 0; step < XA_ARCH_SWITCH_STEPS; step++) {
      if (take_step(object, step)) xa_cores_resynchronise();
    }
  } else {
    XA_WARN_ONCE(
        "sleds cannot be patched, as this process may not write to its code (mprotect: "
        "%s); heap and CPU profiles are not affected",
        strerror(errno));
  }
  protect(object, 0);
  return is_writable;
}

void xa_patch_object(struct xa_object *object) {
  if (!object->first_pending) return;
  bool is_rewritten = rewrite(object);
  for
    EACH_PENDING(id, object) {
      struct xa_host_function *function = xa_function(id);
      function->is_pending = false;
      if (is_rewritten) {
      for
        EACH_SLED(i, function) object->sleds[i].setting = object->sleds[i].wanted;
      }
      if (function->wanted_state == XA_TIMED && xa_patch_is_hooked(id)) publish_state(id, XA_TIMED);
    }
  object->first_pending = 0;
}
