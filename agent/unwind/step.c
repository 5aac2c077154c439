#include "agent/unwind/step.h"

#include <dlfcn.h>
#include <sched.h>

#include "agent/sleds/stub_unwind.h"
#include "agent/unwind/cache.h"
#include "agent/unwind/tables/cfi.h"
#include "agent/unwind/tables/ehabi.h"
#include "agent/unwind/tables/expression.h"

/* So that the unwinder also links without the code that patches sleds. */
#pragma weak xa_sleds_unwind_stub

enum { CLONE_CODE_SIZE = 128 };

static void find_module(struct xa_walk *walk) {
  uintptr_t address = xa_code_address(walk->registers.pc) - !walk->interrupted;
  const struct xa_module *module = walk->module;
  if (!module || address < module->start || address >= module->end) {
    walk->module = xa_module_at(address);
  }
  walk->address = address;
}

/* A sled's stub stands for its function, which is then as good as interrupted. */
XA_NOINLINE static void leave_stub(struct xa_walk *walk) {
  uintptr_t *sp = &walk->registers.values[xa_sp_register];
  uintptr_t *link = &walk->registers.values[xa_link_register];
  struct xa_stub_frame frame = {walk->registers.pc, *sp, *link};
  if (!walk->interrupted && !xa_code_follows_call(frame.pc)) return; /* It may be rubbish. */
  if (!xa_sleds_unwind_stub(&frame)) return;
  walk->registers.pc = frame.pc;
  *sp = frame.sp;
  *link = frame.link;
  walk->interrupted = true;
  find_module(walk);
}

void xa_walk_locate(struct xa_walk *walk) {
  find_module(walk);
  if (XA_UNLIKELY(!walk->module) && xa_sleds_unwind_stub) leave_stub(walk);
}

static bool read_tables(const struct xa_module *module, uintptr_t address, struct xa_rule *rule) {
  if (DLFO_EH_SEGMENT_TYPE == PT_ARM_EXIDX) return xa_ehabi_rule(module, address, rule);
  return xa_cfi_rule(module, address, rule);
}

XA_NOINLINE static void work_out_rule(const struct xa_walk *walk, struct xa_rule *rule) {
  if (!walk->module || !read_tables(walk->module, walk->address, rule)) {
    *rule = (struct xa_rule){.flags = XA_RULE_MISSING};
  }
  xa_code_amend_rule(walk->registers.pc, walk->interrupted, rule);
  /* Generated code has no name to show, and to step over it would hide a caller. */
  if (!walk->module && !(rule->flags & XA_RULE_SIGNAL)) rule->flags = XA_RULE_MISSING;
}

static void find_rule(const struct xa_walk *walk, struct xa_rule *rule) {
  /* Signals land anywhere, and would only push the call sites out. */
  bool cacheable = walk->module && !walk->interrupted;
  xa_frame site = xa_frame_in(walk->module, walk->address);
  if (cacheable && xa_rule_cache_find(site, rule)) return;
  work_out_rule(walk, rule);
  if (cacheable) xa_rule_cache_store(site, rule);
}

static bool evaluate(struct xa_walk *walk, const struct xa_rule *rule, int32_t distance,
                     uintptr_t *value) {
  struct xa_cursor block = xa_cursor_at(walk->module, rule->origin + (uintptr_t)distance);
  return xa_expression_evaluate(block, walk->registers.values, &walk->stack, value);
}

static bool find_cfa(struct xa_walk *walk, const struct xa_rule *rule, uintptr_t *cfa) {
  if (rule->cfa_register == XA_CFA_BY_EXPRESSION) {
    return evaluate(walk, rule, rule->cfa_offset, cfa);
  }
  *cfa = walk->registers.values[rule->cfa_register] + (uintptr_t)rule->cfa_offset;
  return true;
}

/* `value` comes holding the CFA. */
static bool recover(struct xa_walk *walk, const struct xa_rule *rule, struct xa_restore restore,
                    uintptr_t *value) {
  if (XA_LIKELY(restore.kind == XA_RESTORE_AT_OFFSET)) {
    return xa_peek(&walk->stack, *value + (uintptr_t)restore.operand, sizeof *value, value);
  }
  switch (restore.kind) {
    case XA_RESTORE_IS_OFFSET:
      *value += (uintptr_t)restore.operand;
      return true;
    case XA_RESTORE_IN_REGISTER:
      *value = walk->registers.values[restore.operand];
      return true;
    case XA_RESTORE_AT_EXPRESSION:
      return evaluate(walk, rule, restore.operand, value) &&
             xa_peek(&walk->stack, *value, sizeof *value, value);
    case XA_RESTORE_IS_EXPRESSION:
      return evaluate(walk, rule, restore.operand, value);
    default:
      *value = 0;
      return true;
  }
}

/* Not inlined, so that its array and the parsers' state are never on the stack together. */
XA_NOINLINE static enum xa_step apply(struct xa_walk *walk, const struct xa_rule *rule) {
  uintptr_t cfa = 0;
  if (!find_cfa(walk, rule, &cfa)) return XA_STEP_LOST;

  /* Each restore speaks of the registers as they were before any other. */
  uintptr_t recovered[XA_REGISTER_COUNT];
  const unsigned count = rule->count;
  bool return_is_known = walk->interrupted; /* Otherwise a call has spoilt the link register. */
  for (unsigned i = 0; i < count; i++) {
    struct xa_restore restore = rule->restores[i];
    if (restore.target == rule->return_register) {
      if (restore.kind == XA_RESTORE_UNDEFINED) return XA_STEP_OUTERMOST;
      return_is_known = true;
    }
    recovered[i] = cfa;
    if (!recover(walk, rule, restore, &recovered[i])) return XA_STEP_LOST;
  }
  if (!return_is_known) return XA_STEP_LOST;

  struct xa_registers *registers = &walk->registers;
  uintptr_t old_pc = registers->pc;
  uintptr_t old_sp = registers->values[xa_sp_register];
  registers->values[xa_sp_register] = cfa;
  for (unsigned i = 0; i < count; i++) registers->values[rule->restores[i].target] = recovered[i];
  registers->pc = registers->values[rule->return_register];
  walk->interrupted = rule->flags & XA_RULE_SIGNAL;
  if (registers->pc == old_pc && registers->values[xa_sp_register] == old_sp) return XA_STEP_LOST;
  if (rule->flags & XA_RULE_DOUBTFUL && !xa_code_follows_call(registers->pc)) return XA_STEP_LOST;
  return XA_STEP_MADE;
}

/* The loader's entry point has no tables, nor has any outermost frame on ARM32. */
static bool is_outermost(const struct xa_walk *walk) {
  return xa_is_process_stack_top(walk->registers.values[xa_sp_register]) ||
         walk->address - xa_code_address((uintptr_t)clone) < CLONE_CODE_SIZE;
}

enum xa_step xa_walk_step(struct xa_walk *walk) {
  struct xa_rule rule;
  find_rule(walk, &rule);
  if (XA_UNLIKELY(rule.flags & (XA_RULE_MISSING | XA_RULE_DOUBTFUL))) {
    if (is_outermost(walk)) return XA_STEP_OUTERMOST;
    if (rule.flags & XA_RULE_MISSING) return XA_STEP_LOST;
    walk->has_guessed = true;
  }
  return apply(walk, &rule);
}
