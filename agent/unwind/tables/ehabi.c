/* An entry is a program that pops registers off a virtual stack pointer. We run it symbolically,
 * keeping that pointer as a register plus an offset, and where it ends is the CFA. */
#include "agent/unwind/tables/ehabi.h"

#include "agent/modules/image.h"
#include "agent/unwind/tables/cursor.h"

enum { WORD = 4, ROW_SIZE = 8, CANNOT_UNWIND = 1, FINISH = 0xb0, LARGEST_FRAME = 1 << 28 };

#define COMPACT_BIT UINT32_C(0x80000000)

struct machine {
  struct xa_cursor words;
  uint32_t word; /* Opcodes run from its high byte to its low. */
  unsigned bytes_in_word;
  struct xa_rule *rule; /* Until the end, its operands count from `cfa_register`. */
};

static uint32_t read_word(struct xa_cursor *cursor) {
  return (uint32_t)xa_cursor_unsigned(cursor, WORD);
}

/* A 31-bit signed offset from the word's own address. */
static uintptr_t read_relative(struct xa_cursor *cursor) {
  uintptr_t place = cursor->next;
  return place + (uintptr_t)((int32_t)(read_word(cursor) << 1) >> 1);
}

/* The second word of the last row whose function starts at or before `address`. */
static struct xa_cursor search_index(const struct xa_module *module, uintptr_t address) {
  const ElfW(Phdr) *segment = xa_image_segment(module, PT_ARM_EXIDX);
  struct xa_cursor best = {.failed = true};
  if (!segment) return best;
  struct xa_cursor rest = xa_cursor_at(module, module->bias + segment->p_vaddr);
  struct xa_cursor index = xa_cursor_take(&rest, segment->p_memsz);
  size_t low = 0;
  size_t high = index.left / ROW_SIZE;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    struct xa_cursor row = {.next = index.next + middle * ROW_SIZE, .left = ROW_SIZE};
    if ((read_relative(&row) & ~(uintptr_t)1) <= address) {
      best = row;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return best;
}

static bool open_program(const struct xa_module *module, struct xa_cursor entry,
                         struct machine *machine) {
  struct xa_cursor again = entry;
  uint32_t word = read_word(&entry);
  if (entry.failed || word == CANNOT_UNWIND) return false;
  if (!(word & COMPACT_BIT)) {
    entry = xa_cursor_at(module, read_relative(&again));
    word = read_word(&entry);
  }
  uint32_t more_words = 0;
  machine->bytes_in_word = 3;
  if (!(word & COMPACT_BIT)) {
    /* A personality routine. Those of C, C++ and Rust all continue in this way. */
    word = read_word(&entry);
    more_words = word >> 24;
  } else if (word >> 24 == 0x81 || word >> 24 == 0x82) {
    more_words = word >> 16 & 0xff;
    machine->bytes_in_word = 2;
  } else if (word >> 24 != 0x80) {
    return false;
  }
  machine->word = word;
  machine->words = xa_cursor_take(&entry, (uint64_t)more_words * WORD);
  return !entry.failed;
}

static bool has_more(const struct machine *machine) {
  return machine->bytes_in_word > 0 || machine->words.left > 0;
}

static uint8_t next_byte(struct machine *machine) {
  if (machine->bytes_in_word == 0) {
    machine->word = read_word(&machine->words);
    machine->bytes_in_word = WORD;
  }
  return (uint8_t)(machine->word >> 8 * --machine->bytes_in_word);
}

/* Once sp itself has been popped, the virtual pointer is no longer a register plus an offset. */
static bool move(struct machine *machine, int64_t bytes) {
  if (xa_rule_get(machine->rule, XA_ARM_SP).kind != XA_RESTORE_NOTHING) return false;
  int64_t offset = machine->rule->cfa_offset + bytes;
  machine->rule->cfa_offset = (int32_t)offset;
  return offset > -LARGEST_FRAME && offset < LARGEST_FRAME;
}

static bool move_far(struct machine *machine) {
  uint64_t words = 0;
  for (unsigned shift = 0; shift < 32; shift += 7) {
    uint8_t byte = next_byte(machine);
    words |= (uint64_t)(byte & 0x7f) << shift;
    if (!(byte & 0x80)) return move(machine, 0x204 + (int64_t)words * WORD);
  }
  return false;
}

static bool pop(struct machine *machine, unsigned mask) {
  int64_t offset = machine->rule->cfa_offset;
  if (mask == 0 || !move(machine, (int64_t)__builtin_popcount(mask) * WORD)) return false;
  for (; mask != 0; mask &= mask - 1, offset += WORD) {
    if (!xa_rule_set(machine->rule, __builtin_ctz(mask), XA_RESTORE_AT_OFFSET, offset)) {
      return false;
    }
  }
  return true;
}

static bool pop_doubles(struct machine *machine, unsigned count_less_one, unsigned padding) {
  return move(machine, ((int64_t)count_less_one + 1) * 8 + padding);
}

static bool start_from(struct machine *machine, uint8_t number) {
  machine->rule->cfa_register = number;
  machine->rule->cfa_offset = 0;
  return machine->rule->count == 0 && number != XA_ARM_SP && number != XA_ARM_PC;
}

static bool execute(struct machine *machine, uint8_t opcode) {
  unsigned low = opcode & 0x0f;
  if (opcode < 0x40) return move(machine, ((int64_t)opcode + 1) * WORD);
  if (opcode < 0x80) return move(machine, -((int64_t)(opcode & 0x3f) + 1) * WORD);
  if (opcode < 0x90) return pop(machine, (low << 8 | next_byte(machine)) << 4);
  if (opcode < 0xa0) return start_from(machine, (uint8_t)low);
  if (opcode < 0xb0) {
    unsigned from_r4 = ((2U << (low & 7)) - 1) << 4;
    return pop(machine, from_r4 | (low & 8 ? 1U << XA_ARM_LR : 0));
  }
  if (opcode == 0xb1) {
    unsigned arguments = next_byte(machine);
    return arguments <= 0x0f && pop(machine, arguments);
  }
  if (opcode == 0xb2) return move_far(machine);
  if (opcode == 0xb3) return pop_doubles(machine, next_byte(machine) & 0x0f, WORD);
  if (opcode >= 0xb8 && opcode <= 0xbf) return pop_doubles(machine, low & 7, WORD);
  if (opcode == 0xc8 || opcode == 0xc9) return pop_doubles(machine, next_byte(machine) & 0x0f, 0);
  if (opcode >= 0xd0 && opcode <= 0xd7) return pop_doubles(machine, low, 0);
  return false;
}

static bool conclude(struct xa_rule *rule) {
  for (unsigned i = 0; i < rule->count; i++) {
    struct xa_restore restore = rule->restores[i];
    if (!xa_rule_set(rule, restore.target, restore.kind, restore.operand - rule->cfa_offset)) {
      return false;
    }
    /* Only the return from a signal handler pops pc itself. */
    if (restore.target == XA_ARM_PC) {
      rule->return_register = XA_ARM_PC;
      rule->flags |= XA_RULE_SIGNAL;
    }
  }
  return true;
}

bool xa_ehabi_rule(const struct xa_module *module, uintptr_t address, struct xa_rule *rule) {
  struct machine machine = {.rule = rule};
  if (!open_program(module, search_index(module, address), &machine)) return false;
  *rule = (struct xa_rule){.cfa_register = XA_ARM_SP, .return_register = XA_ARM_LR};
  while (has_more(&machine)) {
    uint8_t opcode = next_byte(&machine);
    if (opcode == FINISH) break;
    if (!execute(&machine, opcode)) return false;
  }
  return !machine.words.failed && conclude(rule);
}
