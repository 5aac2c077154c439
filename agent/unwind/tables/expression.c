#include "agent/unwind/tables/expression.h"

#include <dwarf.h>
#include <limits.h>

enum { MAX_DEPTH = 16, MAX_OPERATIONS = 256, WORD_BITS = sizeof(uintptr_t) * CHAR_BIT };

/* Every kind of failure sets `code.failed`. */
struct machine {
  struct xa_cursor whole, code;
  const uintptr_t *registers;
  struct xa_peeker *peeker;
  uintptr_t stack[MAX_DEPTH];
  size_t depth;
};

static uintptr_t fail(struct machine *machine) {
  machine->code.failed = true;
  return 0;
}

static void push(struct machine *machine, uintptr_t value) {
  if (machine->depth == MAX_DEPTH) {
    fail(machine);
  } else {
    machine->stack[machine->depth++] = value;
  }
}

static uintptr_t pop(struct machine *machine) {
  return machine->depth > 0 ? machine->stack[--machine->depth] : fail(machine);
}

static uintptr_t pick(struct machine *machine, size_t below_top) {
  return below_top < machine->depth ? machine->stack[machine->depth - 1 - below_top]
                                    : fail(machine);
}

static uintptr_t register_plus_offset(struct machine *machine, uint64_t number) {
  if (number >= XA_REGISTER_COUNT) return fail(machine);
  return machine->registers[number] + (uintptr_t)xa_cursor_sleb(&machine->code);
}

static uintptr_t dereference(struct machine *machine, size_t size) {
  uintptr_t value;
  if (size == 0 || size > sizeof value) return fail(machine);
  return xa_peek(machine->peeker, pop(machine), size, &value) ? value : fail(machine);
}

static uintptr_t combine(struct machine *machine, uint8_t opcode) {
  uintptr_t right = pop(machine);
  uintptr_t left = pop(machine);
  switch (opcode) {
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_xor:
      return left ^ right;
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_shl:
      return right < WORD_BITS ? left << right : 0;
    case DW_OP_shr:
      return right < WORD_BITS ? left >> right : 0;
    case DW_OP_shra:
      return (uintptr_t)((intptr_t)left >> XA_MIN(right, WORD_BITS - 1));
    case DW_OP_eq:
      return left == right;
    case DW_OP_ne:
      return left != right;
    case DW_OP_lt:
      return (intptr_t)left < (intptr_t)right;
    case DW_OP_le:
      return (intptr_t)left <= (intptr_t)right;
    case DW_OP_gt:
      return (intptr_t)left > (intptr_t)right;
    case DW_OP_ge:
      return (intptr_t)left >= (intptr_t)right;
    default:
      return fail(machine);
  }
}

/* The operations that end by pushing one value. */
static uintptr_t produce(struct machine *machine, uint8_t opcode) {
  struct xa_cursor *code = &machine->code;
  if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) return opcode - DW_OP_lit0;
  if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) {
    return register_plus_offset(machine, opcode - DW_OP_breg0);
  }
  if (opcode >= DW_OP_const1u && opcode <= DW_OP_const8s) {
    unsigned rank = opcode - DW_OP_const1u; /* Unsigned then signed, for each size in turn. */
    size_t size = (size_t)1 << (rank / 2);
    return rank % 2 ? (uintptr_t)xa_cursor_signed(code, size)
                    : (uintptr_t)xa_cursor_unsigned(code, size);
  }
  switch (opcode) {
    case DW_OP_constu:
      return (uintptr_t)xa_cursor_uleb(code);
    case DW_OP_consts:
      return (uintptr_t)xa_cursor_sleb(code);
    case DW_OP_bregx:
      return register_plus_offset(machine, xa_cursor_uleb(code));
    case DW_OP_dup:
      return pick(machine, 0);
    case DW_OP_over:
      return pick(machine, 1);
    case DW_OP_pick:
      return pick(machine, xa_cursor_byte(code));
    case DW_OP_deref:
      return dereference(machine, sizeof(uintptr_t));
    case DW_OP_deref_size:
      return dereference(machine, xa_cursor_byte(code));
    case DW_OP_neg:
      return -pop(machine);
    case DW_OP_not:
      return ~pop(machine);
    case DW_OP_plus_uconst:
      return pop(machine) + (uintptr_t)xa_cursor_uleb(code);
    default:
      return combine(machine, opcode);
  }
}

static void branch(struct machine *machine, bool taken) {
  uintptr_t distance = (uintptr_t)xa_cursor_signed(&machine->code, 2);
  if (!taken || machine->code.failed) return;
  uintptr_t offset = machine->code.next + distance - machine->whole.next;
  machine->code = machine->whole;
  xa_cursor_take(&machine->code, offset);
}

static void swap(struct machine *machine) {
  uintptr_t top = pop(machine);
  uintptr_t second = pop(machine);
  push(machine, top);
  push(machine, second);
}

static void execute(struct machine *machine, uint8_t opcode) {
  switch (opcode) {
    case DW_OP_nop:
      break;
    case DW_OP_drop:
      pop(machine);
      break;
    case DW_OP_swap:
      swap(machine);
      break;
    case DW_OP_skip:
      branch(machine, true);
      break;
    case DW_OP_bra:
      branch(machine, pop(machine) != 0);
      break;
    default:
      push(machine, produce(machine, opcode));
  }
}

bool xa_expression_evaluate(struct xa_cursor block, const uintptr_t registers[XA_REGISTER_COUNT],
                            struct xa_peeker *peeker, uintptr_t *value) {
  struct machine machine = {.registers = registers, .peeker = peeker};
  machine.whole = machine.code = xa_cursor_take(&block, xa_cursor_uleb(&block));
  push(&machine, *value);
  for (int done = 0; machine.code.left > 0 && !machine.code.failed; done++) {
    if (done == MAX_OPERATIONS) return false;
    execute(&machine, xa_cursor_byte(&machine.code));
  }
  *value = pop(&machine);
  return !machine.code.failed;
}
