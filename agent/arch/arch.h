/* All that the agent knows of a CPU's instructions. Each folder beside this file implements it.
 *
 * A patched sled jumps to its stub, which calls a trampoline, which calls a hook (hooks.h). Stubs
 * lie in an area near their module:   header | a hook stub for each sled | count stubs          */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/arch/hooks.h"
#include "exporter/elf/sled_map.h"

/* Each cpu.h defines:
 *   XA_ARCH_AREA_HEADER_SIZE, XA_ARCH_HOOK_STUB_SIZE, XA_ARCH_COUNT_STUB_SIZE   in bytes
 *   XA_ARCH_BRANCH_REACH    how far a sled can jump
 *   XA_ARCH_HAS_LONG_JUMPS  whether it can also, more slowly, reach stubs that lie further off
 *   XA_ARCH_LONGEST_SLED    bytes that may be read at a sled
 *   XA_ARCH_SWITCH_STEPS    see xa_arch_switch_sled()
 *   uint64_t xa_arch_ticks(void)               the cycle counter, if xa_arch_has_ticks()
 *   void xa_arch_prefetch(uintptr_t address)   which may be any number
 *   uintptr_t xa_arch_witness(uintptr_t sp)    the return address of the call entered at `sp`,
 *                                              during its entry's hook
 *   bool xa_arch_finds_witness(sp, witness)    whether that address is still on the stack
 *   XA_ARCH_WITNESS_IS_SURE                    whether a call is over if it is not; otherwise the
 *                                              call may also have had no need to save it */
#if defined(__x86_64__)
#include "agent/arch/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "agent/arch/aarch64/cpu.h"
#elif defined(__arm__)
#include "agent/arch/arm/cpu.h"
#endif

enum xa_sled_action {
  XA_SLED_UNTOUCHED, /* As the compiler left it. A sled that goes back stays so. */
  XA_SLED_OFF,
  XA_SLED_HOOK,
  XA_SLED_COUNT_BY_STUB, /* Entry sleds only. */
  XA_SLED_COUNT_INLINE,  /* Entry sleds only, where xa_arch_can_count_inline(). */
};

struct xa_sled_setting {
  uint8_t action;      /* An xa_sled_action. */
  uint8_t inline_slot; /* For XA_SLED_COUNT_INLINE; otherwise 0. */
};

struct xa_sled_site {
  uintptr_t address;
  enum xa_sled_kind kind;
  uint32_t function;
  uintptr_t entry; /* The function's entry sled, or 0. */
  uintptr_t area, area_end, hook_stub;
  uintptr_t count_stub; /* 0 until the function has one. */
};

/* What a scan of a function's code suggests. It may err only toward true. */
struct xa_code_traits {
  bool loops_to_entry; /* A branch leads back to the entry sled, which then fires each time. */
  bool calls_out;      /* Looked for only if it loops to its entry. */
};

/* Before anything else here. It may be repeated. */
void xa_arch_start(void);

/* Whether xa_arch_ticks() is allowed, steady, and the same on all cores. */
bool xa_arch_has_ticks(void);

/* Runs `work` with the registers that trampolines leave alone saved around it, so that a hook may
 * reach libc or a user's code. It does not keep errno. */
void xa_arch_call_out(void (*work)(void *), void *argument);

/* Bits that mprotect() must be given, beside read and execute, for this module's code. */
int xa_arch_extra_protection(const ElfW(Phdr) * segments, size_t count, uintptr_t bias);

/* Whether other cores may run rewritten code without membarrier(), once they have been interrupted
 * by a change of page protection. */
bool xa_arch_interrupt_resynchronises(void);

/* Scans the `size` bytes from an untouched entry sled on. */
struct xa_code_traits xa_arch_scan(uintptr_t sled, size_t size);

/* These write code that nothing leads to yet. The hook stub is written while the sled is
 * untouched. A count stub adds 1 to xa_counter_pages' counter number `counter`,
 * safely against signals, or goes on to the hook stub if that page is missing. */
void xa_arch_write_area_header(uintptr_t area);
void xa_arch_write_hook_stub(const struct xa_sled_site *site);
void xa_arch_write_count_stub(const struct xa_sled_site *site, uint32_t counter);

/* Whether the sled can be made to lead to its stubs. */
bool xa_arch_can_reach(const struct xa_sled_site *site);
bool xa_arch_can_count_inline(uintptr_t sled);

/* Whether the sled's bytes are those of `setting`, and not a debugger's or another runtime's. A
 * sled that has been switched never again passes for untouched. */
bool xa_arch_sled_holds(const struct xa_sled_site *site, struct xa_sled_setting setting);

/* Takes a sled that threads may be running from one setting to another. Call it for each `step`
 * below XA_ARCH_SWITCH_STEPS, and resynchronise all cores after a step that returns true, which
 * means that it wrote. At every moment an entry sled that is going between hooking and counting
 * does one of the two. */
bool xa_arch_switch_sled(const struct xa_sled_site *site, struct xa_sled_setting from,
                         struct xa_sled_setting to, int step);

/* Cleans the caches for all code written since the last call. Do so before resynchronising.
 * False once that has ever been refused, as by a seccomp filter. */
bool xa_arch_clean_code(void);

struct xa_stub_frame {
  uintptr_t pc, sp;
  uintptr_t link; /* The register that a call puts its return address in, if there is one. */
};

/* For a thread interrupted inside the stub that starts at `stub`: rewrites the registers
 * to what they are at the sled. Context: a signal handler. */
void xa_arch_unwind_hook_stub(uintptr_t stub, struct xa_stub_frame *frame);
void xa_arch_unwind_count_stub(uintptr_t stub, struct xa_stub_frame *frame);
