/* Finds the symbols of many addresses in one pass over a symbol table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/elf/functions.h"

/* An address, and what is known of it so far. */
struct xa_match {
  uint64_t address;
  bool is_function; /* A function's start, which stands for that function alone. */
  bool found;       /* So `function` is set. */
  bool is_described;
  struct xa_elf_function function;
};

/* The index of the first of the sorted `matches` at or after `address`, or `count`. */
size_t xa_first_match_from(const struct xa_match *matches, size_t count, uint64_t address);

/* Fills in `matches`, which are sorted by address and not yet found. An address must lie within a
 * symbol's size: the nearest one before it would be a wrong name in stripped code. Of aliases,
 * takes the one that a programmer would have typed. False if the table is unreadable. */
bool xa_match_symbols(const struct xa_elf *elf, struct xa_match *matches, size_t count);
