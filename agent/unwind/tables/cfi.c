#include "agent/unwind/tables/cfi.h"

#include <dwarf.h>

#include "agent/unwind/tables/eh_frame.h"

enum {
  MAX_REMEMBERED = 3, /* Compilers nest one deep, and each costs stack. */
  PRIMARY_MASK = 0xc0,
  NEGATE_RA_STATE_WITH_PC = 0x2c,
};

struct machine {
  struct xa_fde fde;
  struct xa_cursor program;
  uint64_t location;
  struct xa_rule *rule;
  struct xa_rule initial;
  struct xa_rule remembered[MAX_REMEMBERED];
  size_t remembered_count;
};

/* Unsigned, so that hostile factors wrap instead of overflowing. */
static int64_t scaled(const struct machine *machine, uint64_t offset) {
  return (int64_t)(offset * (uint64_t)machine->fde.data_factor);
}

static int64_t unsigned_offset(struct machine *machine) {
  return scaled(machine, xa_cursor_uleb(&machine->program));
}

static int64_t signed_offset(struct machine *machine) {
  return scaled(machine, (uint64_t)xa_cursor_sleb(&machine->program));
}

static int64_t skip_expression(struct machine *machine) {
  intptr_t distance = (intptr_t)(machine->program.next - machine->rule->origin);
  xa_cursor_take(&machine->program, xa_cursor_uleb(&machine->program));
  return distance;
}

static bool advance(struct machine *machine, uint64_t delta) {
  machine->location += delta * machine->fde.code_factor;
  return true;
}

static bool set_cfa_register(struct machine *machine) {
  uint64_t number = xa_cursor_uleb(&machine->program);
  machine->rule->cfa_register = (uint8_t)number;
  return number < XA_REGISTER_COUNT;
}

static bool set_cfa_offset(struct machine *machine, int64_t offset) {
  machine->rule->cfa_offset = (int32_t)offset;
  return machine->rule->cfa_offset == offset;
}

static bool restore_initial(struct machine *machine, uint64_t target) {
  struct xa_restore initial = xa_rule_get(&machine->initial, target);
  return xa_rule_set(machine->rule, target, initial.kind, initial.operand);
}

/* The instructions whose first operand is the register that they describe. */
static bool describe_register(struct machine *machine, uint8_t opcode) {
  struct xa_rule *rule = machine->rule;
  uint64_t target = xa_cursor_uleb(&machine->program);
  switch (opcode) {
    case DW_CFA_restore_extended:
      return restore_initial(machine, target);
    case DW_CFA_same_value:
      return xa_rule_set(rule, target, XA_RESTORE_NOTHING, 0);
    case DW_CFA_undefined:
      return xa_rule_set(rule, target, XA_RESTORE_UNDEFINED, 0);
    case DW_CFA_offset_extended:
      return xa_rule_set(rule, target, XA_RESTORE_AT_OFFSET, unsigned_offset(machine));
    case DW_CFA_offset_extended_sf:
      return xa_rule_set(rule, target, XA_RESTORE_AT_OFFSET, signed_offset(machine));
    case DW_CFA_val_offset:
      return xa_rule_set(rule, target, XA_RESTORE_IS_OFFSET, unsigned_offset(machine));
    case DW_CFA_val_offset_sf:
      return xa_rule_set(rule, target, XA_RESTORE_IS_OFFSET, signed_offset(machine));
    case DW_CFA_expression:
      return xa_rule_set(rule, target, XA_RESTORE_AT_EXPRESSION, skip_expression(machine));
    case DW_CFA_val_expression:
      return xa_rule_set(rule, target, XA_RESTORE_IS_EXPRESSION, skip_expression(machine));
    case DW_CFA_register: {
      uint64_t source = xa_cursor_uleb(&machine->program);
      return source < XA_REGISTER_COUNT &&
             xa_rule_set(rule, target, XA_RESTORE_IN_REGISTER, (int64_t)source);
    }
    default:
      return false;
  }
}

static bool execute_extended(struct machine *machine, uint8_t opcode) {
  struct xa_cursor *program = &machine->program;
  switch (opcode) {
    case DW_CFA_nop:
    /* Signatures are stripped from every return address, so whether there is one does not matter.
     */
    case DW_CFA_AARCH64_negate_ra_state:
    case NEGATE_RA_STATE_WITH_PC:
      return true;
    case DW_CFA_GNU_args_size:
      xa_cursor_uleb(program);
      return true;
    case DW_CFA_set_loc:
      machine->location = xa_eh_frame_pointer(program, machine->fde.pointer_encoding);
      return true;
    case DW_CFA_advance_loc1:
      return advance(machine, xa_cursor_unsigned(program, 1));
    case DW_CFA_advance_loc2:
      return advance(machine, xa_cursor_unsigned(program, 2));
    case DW_CFA_advance_loc4:
      return advance(machine, xa_cursor_unsigned(program, 4));
    case DW_CFA_def_cfa:
      return set_cfa_register(machine) && set_cfa_offset(machine, (int64_t)xa_cursor_uleb(program));
    case DW_CFA_def_cfa_sf:
      return set_cfa_register(machine) && set_cfa_offset(machine, signed_offset(machine));
    case DW_CFA_def_cfa_register:
      return set_cfa_register(machine);
    case DW_CFA_def_cfa_offset:
      return set_cfa_offset(machine, (int64_t)xa_cursor_uleb(program));
    case DW_CFA_def_cfa_offset_sf:
      return set_cfa_offset(machine, signed_offset(machine));
    case DW_CFA_def_cfa_expression:
      machine->rule->cfa_register = XA_CFA_BY_EXPRESSION;
      return set_cfa_offset(machine, skip_expression(machine));
    case DW_CFA_remember_state:
      if (machine->remembered_count == MAX_REMEMBERED) return false;
      machine->remembered[machine->remembered_count++] = *machine->rule;
      return true;
    case DW_CFA_restore_state:
      if (machine->remembered_count == 0) return false;
      *machine->rule = machine->remembered[--machine->remembered_count];
      return true;
    default:
      return describe_register(machine, opcode);
  }
}

static bool execute(struct machine *machine, uint8_t opcode) {
  uint8_t operand = opcode & ~PRIMARY_MASK;
  switch (opcode & PRIMARY_MASK) {
    case DW_CFA_advance_loc:
      return advance(machine, operand);
    case DW_CFA_offset:
      return xa_rule_set(machine->rule, operand, XA_RESTORE_AT_OFFSET, unsigned_offset(machine));
    case DW_CFA_restore:
      return restore_initial(machine, operand);
    default:
      return execute_extended(machine, opcode);
  }
}

static bool run(struct machine *machine, struct xa_cursor program, uintptr_t address) {
  machine->program = program;
  machine->location = machine->fde.start;
  while (machine->program.left > 0 && machine->location <= address) {
    if (!execute(machine, xa_cursor_byte(&machine->program))) return false;
  }
  return !machine->program.failed;
}

bool xa_cfi_rule(const struct xa_module *module, uintptr_t address, struct xa_rule *rule) {
  struct machine machine = {.rule = rule};
  const struct xa_fde *fde = &machine.fde;
  if (!xa_eh_frame_find(module, address, &machine.fde)) return false;
  if (fde->return_register >= XA_REGISTER_COUNT) return false;
  *rule = (struct xa_rule){
      .origin = fde->program.next,
      .cfa_register = XA_REGISTER_COUNT,
      .return_register = (uint8_t)fde->return_register,
      .flags = fde->is_signal_frame ? XA_RULE_SIGNAL : 0,
  };
  if (!run(&machine, fde->common_program, address)) return false;
  machine.initial = *rule;
  return run(&machine, fde->program, address) && rule->cfa_register != XA_REGISTER_COUNT;
}
