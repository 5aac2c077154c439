/* A file's DWARF in memory that is safe to hand to libdw. Left to itself, libdw would map the file,
 * and die of SIGBUS if it shrank, or malloc whole sections outside our limit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "exporter/elf/elf.h"

struct xa_dwarf_image {
  char *bytes; /* An ELF file. */
  size_t size;
  bool is_mapped;
};

/* Maps the running executable, which cannot shrink, whatever its size. Of any other file, copies
 * and inflates the sections that lines need, if they fit in half of the memory that is left.
 * Returns 0, -ENOMEM if they do not, -EFBIG if they never will, -EAGAIN if the budget applies and
 * does not yet pay for the copy, or -EBADMSG, as also when the curfew cuts it short. */
int xa_dwarf_image_load(struct xa_dwarf_image *image, const struct xa_elf *elf, bool is_budgeted);

/* Accepts {0} too. */
void xa_dwarf_image_free(struct xa_dwarf_image *image);
