/* Finds a function's entry in .eh_frame through the sorted index in .eh_frame_hdr. */
#pragma once

#include <stdbool.h>

#include "agent/unwind/tables/cursor.h"

/* A frame description entry, with what it inherits from its common entry. */
struct xa_fde {
  uintptr_t start; /* Of the code. */
  uint64_t code_factor;
  int64_t data_factor;
  uint64_t return_register;
  uint8_t pointer_encoding;
  bool has_augmentation_data;
  bool is_signal_frame;
  struct xa_cursor common_program, program;
};

/* False if no entry covers `address` or the tables are malformed. */
bool xa_eh_frame_find(const struct xa_module *module, uintptr_t address, struct xa_fde *fde);

/* Reads a pointer in a DW_EH_PE_* encoding, without following an indirect one. */
uintptr_t xa_eh_frame_pointer(struct xa_cursor *cursor, uint8_t encoding);
