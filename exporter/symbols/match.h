/* Finds the symbols of many addresses in one pass over a symbol table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/elf/functions.h"

struct xa_match {
  uint64_t address;
  bool found;
  struct xa_elf_function function;
};

/* Fills in `matches`, which are sorted by address and not yet found. An address must lie within a
 * symbol's size: the nearest one before it would be a wrong name in stripped code. Of aliases,
 * takes the one that a programmer would have typed. False if the table is unreadable. */
bool xa_match_symbols(const struct xa_elf *elf, struct xa_match *matches, size_t count);
