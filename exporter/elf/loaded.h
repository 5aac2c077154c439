/* Finds the file that a piece of loaded code came from. Deployments replace files under running
 * processes, so a path alone proves nothing, and a file that cannot be shown to be the right one
 * is refused: no names are better than wrong ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/elf/elf.h"

/* What was noted about a module while it was loaded. It may be gone by now. */
struct xa_loaded {
  const char *path;
  const uint8_t *build_id;
  size_t build_id_size;
  uint64_t file_stamp; /* Stands in for a build id; 0 if unknown. */
  bool is_executable;

  uintptr_t bias;                 /* Run-time address minus ELF address. */
  uintptr_t code_start, code_end; /* At run time. */
};

/* Only success needs xa_elf_close(). */
bool xa_elf_open_loaded(struct xa_elf *elf, const struct xa_loaded *loaded);

/* Whether this is the running executable, which the kernel lets nobody write or truncate. */
bool xa_elf_is_running(const struct xa_elf *elf);

/* Writes a build id in hexadecimal. */
#define XA_BUILD_ID_TEXT_SIZE ((2 * XA_ELF_BUILD_ID_MAX) + 1)
void xa_build_id_text(const uint8_t *build_id, size_t size, char text[XA_BUILD_ID_TEXT_SIZE]);
