/* The files that describe one module: its own and, if that is stripped, its debug file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "exporter/elf/elf.h"
#include "exporter/elf/loaded.h"

/* Must not be moved while open. */
struct xa_symbol_files {
  struct xa_elf own, debug;
  const struct xa_elf *symbols; /* The one with the better symbol table. */
  const struct xa_elf *dwarf;   /* NULL if neither has any. */
  bool has_all_symbols;         /* Not just the exported ones. */
};

/* Only success needs xa_symbol_files_close(). */
bool xa_symbol_files_open(struct xa_symbol_files *files, const struct xa_loaded *loaded,
                          const char *debug_root);
void xa_symbol_files_close(struct xa_symbol_files *files);

/* False if a file was written after it was opened: then discard what was read. */
bool xa_symbol_files_are_unchanged(const struct xa_symbol_files *files);
