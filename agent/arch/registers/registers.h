/* What the unwinder needs to know of each CPU. Context: any. No lock, no malloc, errno kept. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "agent/arch/registers/code_address.h"
#include "agent/unwind/rule.h"
#include "base/macros.h"

struct xa_registers {
  uintptr_t pc; /* As in a return address: with ARM32's Thumb bit or AArch64's signature. */
  uintptr_t values[XA_REGISTER_COUNT];
};

_Static_assert(__builtin_offsetof(struct xa_registers, values) == sizeof(uintptr_t),
               "xa_registers_capture() stores register N in word N + 1");

extern XA_HIDDEN const uint8_t xa_sp_register;
extern XA_HIDDEN const uint8_t xa_link_register; /* Or else the return address's column. */

/* The pc, sp and callee-saved registers as they will be once this call has returned. */
void xa_registers_capture(struct xa_registers *registers);

void xa_registers_from_context(struct xa_registers *registers, const ucontext_t *context);

/* Reads the code at `pc` to supply a rule that the tables lack, or correct one that they give. */
void xa_code_amend_rule(uintptr_t pc, bool interrupted, struct xa_rule *rule);

/* Whether a call could have left this return address. */
bool xa_code_follows_call(uintptr_t return_address);
