#include "agent/arch/arch.h"
#pragma clang diagnostic ignored "-Wunused-parameter"
void xa_arch_start(void) {}
bool xa_arch_has_ticks(void) {
  return false;
}
void xa_arch_call_out(void (*work)(void *), void *argument) {
  work(argument);
}
int xa_arch_extra_protection(const ElfW(Phdr) * segments, size_t count, uintptr_t bias) {
  return 0;
}
bool xa_arch_interrupt_resynchronises(void) {
  return false;
}
struct xa_code_traits xa_arch_scan(uintptr_t sled, size_t size) {
  return (struct xa_code_traits){0};
}
void xa_arch_write_area_header(uintptr_t area) {}
void xa_arch_write_hook_stub(const struct xa_sled_site *site) {}
void xa_arch_write_count_stub(const struct xa_sled_site *site, uint32_t counter) {}
bool xa_arch_can_reach(const struct xa_sled_site *site) {
  return true;
}
bool xa_arch_can_count_inline(uintptr_t sled) {
  return false;
}
bool xa_arch_sled_holds(const struct xa_sled_site *site, struct xa_sled_setting setting) {
  return true;
}
bool xa_arch_switch_sled(const struct xa_sled_site *site, struct xa_sled_setting from,
                         struct xa_sled_setting to, int step) {
  return false;
}
void xa_arch_unwind_hook_stub(uintptr_t stub, uintptr_t *pc, uintptr_t *sp) {}
void xa_arch_unwind_count_stub(uintptr_t stub, uintptr_t *pc, uintptr_t *sp) {}
