/* Finds separate debug files in the places where gdb looks. Only local files are read. */
#pragma once

#include <stdbool.h>

#include "exporter/elf/elf.h"

#define XA_DEBUG_ROOT "/usr/lib/debug"

/* Opens the debug file of `elf`, whose own path is `path`: by build id under `root`, else by
 * .gnu_debuglink. A file with another build id or checksum is refused. */
bool xa_debug_file_open(struct xa_elf *debug, const struct xa_elf *elf, const char *path,
                        const char *root);

/* Opens the file that dwz moved shared DWARF to, which `link`, a .gnu_debugaltlink, names. */
bool xa_debug_file_open_shared(struct xa_elf *shared, const struct xa_elf *debug,
                               const xa_elf_section *link, const char *root);
