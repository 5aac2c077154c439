/* Rewrites sleds while threads run them.
 *
 * Both architectures let one core replace an instruction that another is running only if the old
 * and the new are among a few, of which B is one. The other core then runs one or the other. So
 * the only live words that we write, heads and gates, go from B to B.
 *
 * Any other word must be out of every thread's way until the caches are clean and all cores have
 * resynchronised, or a core could take the new branch and run stale words behind it. Hence:
 *
 *   stubs     resynchronise     body, gate     resynchronise     head     resynchronise
 *
 * The last makes the change certain, which the caller relies on before it times a function. A
 * thread may sleep in a body or a stub for any time, so neither is ever written twice. */
#include <string.h>

#include "agent/arch/arm_family/family.h"

enum { STEP_BEHIND_HEAD, STEP_HEAD };
_Static_assert(STEP_HEAD + 1 == XA_ARCH_SWITCH_STEPS, "cpu.h is out of step");

static bool is_idle(enum xa_sled_action action) {
  return action == XA_SLED_OFF || action == XA_SLED_UNTOUCHED;
}

static uint32_t head_for(const struct xa_sled_site *site, const struct xa_sled_layout *layout,
                         enum xa_sled_action action) {
  if (is_idle(action)) return xa_isa_branch(site->address, layout->end);
  bool is_direct = action == XA_SLED_COUNT_BY_STUB && !layout->open_gate;
  return xa_isa_branch(site->address, is_direct ? site->count_stub : layout->to_hook);
}

static bool set_branch(uintptr_t address, uint32_t branch) {
  if (*(const uint32_t *)address == branch) return false;
  xa_write_code(address, &branch, sizeof branch);
  return true;
}

static bool set_gate(const struct xa_sled_site *site, const struct xa_sled_layout *layout,
                     enum xa_sled_action action) {
  if (!layout->open_gate || is_idle(action)) return false;
  uintptr_t target = action == XA_SLED_COUNT_BY_STUB ? site->count_stub : layout->open_gate;
  return set_branch(site->hook_stub, xa_isa_branch(site->hook_stub, target));
}

bool xa_arch_switch_sled(const struct xa_sled_site *site, struct xa_sled_setting from,
                         struct xa_sled_setting to, int step) {
  struct xa_sled_layout layout = xa_isa_layout(site);
  if (step == STEP_HEAD) return set_branch(site->address, head_for(site, &layout, to.action));
  bool is_first = from.action == XA_SLED_UNTOUCHED;
  if (is_first) xa_write_code(layout.body, layout.body_words, layout.body_size);
  return set_gate(site, &layout, to.action) || is_first;
}

bool xa_arch_sled_holds(const struct xa_sled_site *site, struct xa_sled_setting setting) {
  if (setting.action == XA_SLED_UNTOUCHED) return xa_isa_is_untouched(site);
  struct xa_sled_layout layout = xa_isa_layout(site);
  return *(const uint32_t *)site->address == head_for(site, &layout, setting.action) &&
         memcmp((const void *)layout.body, layout.body_words, layout.body_size) == 0;
}

/* Stubs branch to one another. An event's body is the compiler's, with no room for a long jump. */
bool xa_arch_can_reach(const struct xa_sled_site *site) {
  return site->address % XA_WORD == 0 && site->area_end - site->area <= XA_ARCH_BRANCH_REACH &&
         (site->kind < XA_SLED_CUSTOM_EVENT || xa_is_near(site));
}

/* No single instruction adds to a thread's own memory. */
bool xa_arch_can_count_inline(uintptr_t sled) {
  (void)sled;
  return false;
}

/* Each stub holds its trampoline's address. */
void xa_arch_write_area_header(uintptr_t area) {
  (void)area;
}
