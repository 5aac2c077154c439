#include "agent/sleds/rewrite.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sleds/cores.h"
#include "agent/sleds/functions.h"
#include "base/log.h"

static bool is_changing(const struct xa_sled *sled) {
  return sled->wanted.action != sled->setting.action ||
         sled->wanted.inline_slot != sled->setting.inline_slot;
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
  if (!xa_sled_is_entry(&object->sleds[index])) {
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
  if (xa_sled_is_event(sled)) {
    return sled->setting.action == XA_SLED_UNTOUCHED ? XA_SLED_UNTOUCHED : XA_SLED_OFF;
  }
  if (object->has_given_way) return XA_SLED_UNTOUCHED;
  if (function->wanted_state == XA_COUNTED) return counting_action(object, id, index);
  return function->wanted_state == XA_TIMED ? XA_SLED_HOOK : XA_SLED_OFF;
}

/* Decides each sled's setting and writes the stubs that it needs. */
static void plan(struct xa_object *object, uint32_t id) {
  const struct xa_host_function *function = xa_function(id);
  for (size_t i = function->first_sled; i < xa_function_sleds_end(function); i++) {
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
  for (uint32_t id = object->first_pending; id; id = xa_function(id)->next_pending) {
    const struct xa_host_function *function = xa_function(id);
    for (size_t i = function->first_sled; i < xa_function_sleds_end(function); i++) {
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

/* A sled is sound between any two steps, so a switch stops before one that would not be safe. */
static bool take_steps(const struct xa_object *object) {
  bool has_written = true;
  for (int step = 0; step < XA_ARCH_SWITCH_STEPS; step++) {
    if (has_written && !xa_cores_resynchronise()) return false;
    has_written = take_step(object, step);
  }
  if (has_written) xa_cores_resynchronise();
  return true;
}

static void warn_of_no_barrier(void) {
  XA_WARN_ONCE(
      "sleds cannot be patched safely without the membarrier system call (and on ARM32, "
      "cacheflush); heap and CPU profiles are not affected");
}

static void switch_sleds(struct xa_object *object) {
  if (!object->first_switched) {
    const struct xa_area *area = &object->area;
    /* Every hook stub is about to be written, and this is cheaper than a fault for each page. */
    madvise((void *)area->start, area->count_stubs - area->start, MADV_POPULATE_WRITE);
    xa_arch_write_area_header(area->start);
  }
  for (uint32_t id = object->first_pending; id; id = xa_function(id)->next_pending) {
    plan(object, id);
  }
  if (!take_steps(object)) {
    warn_of_no_barrier();
    return;
  }
  for (uint32_t id = object->first_pending; id; id = xa_function(id)->next_pending) {
    const struct xa_host_function *function = xa_function(id);
    for (size_t i = function->first_sled; i < xa_function_sleds_end(function); i++) {
      object->sleds[i].setting = object->sleds[i].wanted;
    }
  }
}

void xa_rewrite_pending(struct xa_object *object) {
  if (!xa_cores_can_resynchronise()) {
    warn_of_no_barrier();
    return;
  }
  if (protect(object, PROT_WRITE)) {
    switch_sleds(object);
  } else {
    XA_WARN_ONCE(
        "sleds cannot be patched, as this process may not write to its code (mprotect: "
        "%s); heap and CPU profiles are not affected",
        strerror(errno));
  }
  protect(object, 0);
}
