/* How to get from one frame to its caller. DWARF, EHABI and the reading of code all produce this
 * one form, which is cached and applied. Registers go by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Enough for AArch64: x0 to x30, sp and pc. Rules for higher numbers are dropped. */
#define XA_REGISTER_COUNT 33

/* As `cfa_register`: `cfa_offset` locates an expression instead. */
#define XA_CFA_BY_EXPRESSION UINT8_MAX

#define XA_RESTORE_OPERAND_BITS 23

enum xa_restore_kind {
  XA_RESTORE_NOTHING,
  XA_RESTORE_UNDEFINED,
  XA_RESTORE_AT_OFFSET, /* From the canonical frame address, the CFA. */
  XA_RESTORE_IS_OFFSET,
  XA_RESTORE_IN_REGISTER,
  XA_RESTORE_AT_EXPRESSION,
  XA_RESTORE_IS_EXPRESSION,
};

struct xa_restore {
  uint32_t target : 6;
  uint32_t kind : 3;
  int32_t operand : XA_RESTORE_OPERAND_BITS;
};

enum xa_rule_flag {
  XA_RULE_MISSING = 1,  /* Nothing is known of this instruction. */
  XA_RULE_SIGNAL = 2,   /* The next frame was interrupted: it made no call. */
  XA_RULE_DOUBTFUL = 4, /* Believe the result only if it follows a call instruction. */
};

struct xa_rule {
  uintptr_t origin; /* Expressions are located by their distance from here. */
  int32_t cfa_offset;
  uint8_t cfa_register;
  uint8_t return_register;
  uint8_t flags;
  uint8_t count;
  struct xa_restore restores[XA_REGISTER_COUNT];
};

/* Replaces any earlier way to restore `target`. False if the operand does not fit. */
static inline bool xa_rule_set(struct xa_rule *rule, uint64_t target, enum xa_restore_kind kind,
                               int64_t operand) {
  if (target >= XA_REGISTER_COUNT) return true;
  const int64_t limit = INT64_C(1) << (XA_RESTORE_OPERAND_BITS - 1);
  if (operand < -limit || operand >= limit) return false;
  unsigned at = 0;
  while (at < rule->count && rule->restores[at].target != target) at++;
  if (kind == XA_RESTORE_NOTHING) {
    if (at < rule->count) rule->restores[at] = rule->restores[--rule->count];
    return true;
  }
  if (at == rule->count) rule->count++;
  rule->restores[at] =
      (struct xa_restore){.target = (uint32_t)target, .kind = kind, .operand = (int32_t)operand};
  return true;
}

static inline struct xa_restore xa_rule_get(const struct xa_rule *rule, uint64_t target) {
  for (unsigned at = 0; at < rule->count; at++) {
    if (rule->restores[at].target == target) return rule->restores[at];
  }
  return (struct xa_restore){.kind = XA_RESTORE_NOTHING};
}
