/* AArch64 and ARM32 patch sleds in the same way, which this folder implements. Here is what it
 * needs of each instruction set, and what it offers them.
 *
 * A sled is a head word, which as compiled branches past the sled, and a body. We fill the body
 * once, while it is dead, with a long jump to the hook stub. From then on only the head changes:
 *
 *   off           b past the sled
 *   near sled     b to the hook stub, or to the count stub
 *   far sled      b into the body. An entry's hook stub then starts with a gate: a second word that
 *                 is switched, between going on and branching to the count stub. */
#pragma once

#include "agent/arch/arch.h"

enum { XA_WORD = 4, XA_LONGEST_BODY = 7 };

struct xa_sled_layout {
  uintptr_t end;
  uintptr_t to_hook;   /* Where the head leads, to reach the hook. */
  uintptr_t open_gate; /* Where an open gate leads; 0 if the sled has no gate. */

  /* Our words. They are never the compiler's, and so mark the sled as switched. */
  uintptr_t body;
  size_t body_size;
  uint32_t body_words[XA_LONGEST_BODY];
};

/* What the loop scan makes of one instruction. */
enum xa_flow {
  XA_FLOW_ONWARD,
  XA_FLOW_PROLOGUE,
  XA_FLOW_CALL,
  XA_FLOW_TO_ENTRY, /* It branches to the entry sled, or may. */
};

/* Each instruction set defines these. */
uint32_t xa_isa_branch(uintptr_t from, uintptr_t to);
bool xa_isa_is_untouched(const struct xa_sled_site *site);
struct xa_sled_layout xa_isa_layout(const struct xa_sled_site *site);
enum xa_flow xa_isa_flow(const uint32_t *instruction, uintptr_t entry_sled);
bool xa_isa_clean_range(uintptr_t start, uintptr_t end); /* See caches.c. False if refused. */

/* Whether the words are those of an entry, exit or tail sled as compiled. */
bool xa_isa_is_idle_sled(const uint32_t *code);

/* Whether plain branches join the sled and every stub of its area. */
static inline bool xa_is_near(const struct xa_sled_site *site) {
  return XA_MAX(site->address + XA_ARCH_LONGEST_SLED, site->area_end) -
             XA_MIN(site->address, site->area) <=
         XA_ARCH_BRANCH_REACH;
}

static inline bool xa_is_entry(const struct xa_sled_site *site) {
  return site->kind == XA_SLED_ENTRY || site->kind == XA_SLED_ENTRY_WITH_ARGUMENT;
}

/* Writes whole words of code, each by one store. xa_arch_clean_code() must follow.
 * Context: the sleds' lock. */
void xa_write_code(uintptr_t address, const void *words, size_t size);
