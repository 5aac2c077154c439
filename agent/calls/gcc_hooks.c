/* Calls from code built with -finstrument-functions, into the same trees. These are ordinary calls
 * that cannot be switched off, so a counted function still pays for a look-up. */
#include "agent/arch/registers/code_address.h"
#include "agent/calls/record/door.h"
#include "agent/calls/record/meter.h"
#include "agent/sleds/loader.h"

enum { TABLE_BITS = 18, SHORTCUT_BITS = 16, LONGEST_PROBE = 64 };

/* A hook called within so many bytes of a function's start is called by that function itself. */
enum { SHORT_PROLOGUE = 48 };

/* A little above the function's stack pointer, which on ARM is also that of a callee's sled. */
#if __has_builtin(__builtin_sponentry) /* Where it exists, Clang's "CFA" is the frame pointer. */
#define CALLERS_PLACE() ((uintptr_t)__builtin_sponentry() + 1)
#else
#define CALLERS_PLACE() ((uintptr_t)__builtin_dwarf_cfa() + 1)
#endif

/* Function ids, by their frames: an address would name another function after a dlclose. */
static _Atomic uint32_t table[1 << TABLE_BITS];

/* By address, for the functions of modules that are never unloaded. The first to come keeps a
 * place, and `address` is set last. */
static struct shortcut {
  _Atomic uintptr_t address;
  _Atomic uint32_t id;
} shortcuts[1 << SHORTCUT_BITS];

static size_t hash(uint64_t value, int bits) {
  return (size_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

/* The loader lists the modules that came with the program, then itself, then those of dlopen. */
static bool is_permanent(const struct xa_module *module) {
  for (const struct link_map *map = _r_debug.r_map; map && map->l_addr != _r_debug.r_ldbase;
       map = map->l_next) {
    if ((uintptr_t)map->l_ld - module->start < module->end - module->start) return true;
  }
  return false;
}

static void offer_shortcut(const struct xa_module *module, uintptr_t address, uint32_t id) {
  struct shortcut *shortcut = &shortcuts[hash(address, SHORTCUT_BITS)];
  uint32_t none = 0;
  if (module && is_permanent(module) && atomic_compare_exchange_strong(&shortcut->id, &none, id)) {
    shortcut->address = address;
  }
}

/* 0 without room, and until the governor has matched a new library's names against the globs. */
static XA_NOINLINE uint32_t new_function(const struct xa_module *module, uintptr_t address) {
  enum xa_rule rule = xa_sleds_rule(module, xa_code_address(address));
  uint32_t id = rule == XA_RULE_ABSENT ? 0 : xa_functions_add(1);
  if (!id) return 0;
  struct xa_host_function *function = xa_function(id);
  function->frame = xa_frame_in(module, address);
  function->rule = rule;
  function->wanted_state = function->rule == XA_RULE_IGNORED ? XA_OFF : XA_TIMED;
  XA_POKE(function->state, function->wanted_state);
  return id;
}

static XA_NOINLINE uint32_t find_or_add(uintptr_t address) {
  const struct xa_module *module = xa_module_at(address);
  xa_frame frame = xa_frame_in(module, address);
  size_t first = hash(frame, TABLE_BITS);
  uint32_t added = 0;
  for (size_t i = 0; i < LONGEST_PROBE; i++) {
    _Atomic uint32_t *place = &table[(first + i) % XA_LENGTH(table)];
    /* Acquire: the record was filled in before its id was put here. */
    uint32_t id = atomic_load_explicit(place, memory_order_acquire);
    if (XA_UNLIKELY(!id)) {
      if (!added) added = new_function(module, address);
      if (!added) return 0;
      if (atomic_compare_exchange_strong(place, &id, added)) {
        offer_shortcut(module, address, added);
        return added;
      }
    }
    if (xa_function(id)->frame != frame) continue;
    if (added) XA_POKE(xa_function(added)->state, XA_OFF); /* Another thread was first. */
    return id;
  }
  return 0;
}

/* 0 if it cannot have an id. */
XA_ALWAYS_INLINE uint32_t function_at(uintptr_t address) {
  const struct shortcut *shortcut = &shortcuts[hash(address, SHORTCUT_BITS)];
  /* Acquire: the id, and its record, came first. */
  bool is_known = atomic_load_explicit(&shortcut->address, memory_order_acquire) == address;
  return XA_LIKELY(is_known) ? XA_PEEK(shortcut->id) : find_or_add(address);
}

static XA_NOINLINE void note_missed(uintptr_t address) {
  bool is_unknown = xa_sleds_rule(xa_module_at(address), address) == XA_RULE_ABSENT;
  if (!is_unknown) XA_ADD(xa_call_losses.calls, 1);
}

static bool is_recording(void) {
  return xa_sleds_are_profiling() && !xa_door_is_agents_own_call();
}

XA_EXPORT void __cyg_profile_func_enter(void *address, void *call_site) {
  if (!is_recording()) return;
  uint32_t id = function_at((uintptr_t)address);
  if (XA_UNLIKELY(!id)) note_missed((uintptr_t)address);
  if (!id || xa_function_state(xa_function(id)) == XA_OFF) return;

  uintptr_t sp = CALLERS_PLACE();
  uintptr_t hook_site = (uintptr_t)__builtin_return_address(0);
  if (hook_site - (uintptr_t)address <= SHORT_PROLOGUE) hook_site = 0;
  struct xa_recorder *self = xa_door_open(sp);
  if (self && xa_function_state(xa_function(id)) == XA_TIMED) {
    xa_meter_note(self, id);
    xa_shadow_enter_by_hook(self, id, sp, (uintptr_t)call_site, (uint16_t)hook_site);
  } else {
    xa_recorder_count(self, id);
  }
  xa_door_close(self);
}

XA_EXPORT void __cyg_profile_func_exit(void *address, void *call_site) {
  if (!is_recording()) return;
  uint32_t id = function_at((uintptr_t)address);
  if (!id || xa_function_state(xa_function(id)) != XA_TIMED) return;

  /* Reached by a tail call, the hook stands in the place of the function's caller. */
  uintptr_t sp = CALLERS_PLACE() - (__builtin_return_address(0) == call_site);
  struct xa_recorder *self = xa_door_open(sp);
  if (self) xa_shadow_exit_by_hook(self, id, sp, (uintptr_t)call_site);
  xa_door_close(self);
}
