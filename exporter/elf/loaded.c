#include "exporter/elf/loaded.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/macros.h"
#include "exporter/elf/stamp.h"

/* Unlike /proc/self/exe, this still resolves after the main thread has ended. */
static const char thread_exe[] = "/proc/thread-self/exe";
static const char process_exe[] = "/proc/self/exe";

static bool is_same_build(const struct xa_elf *elf, const struct xa_loaded *loaded) {
  if (loaded->build_id_size == 0) return elf->stamp == loaded->file_stamp;
  return elf->build_id_size == loaded->build_id_size &&
         memcmp(elf->build_id, loaded->build_id, elf->build_id_size) == 0;
}

static bool open_if_same(struct xa_elf *elf, const char *path, const struct xa_loaded *loaded) {
  if (xa_elf_open(elf, path) != 0) return false;
  if (is_same_build(elf, loaded)) return true;
  xa_elf_close(elf);
  return false;
}

/* These links reach the file even once it is deleted. */
static bool open_executable(struct xa_elf *elf, const struct xa_loaded *loaded) {
  if (open_if_same(elf, process_exe, loaded) || open_if_same(elf, thread_exe, loaded)) return true;
  /* The link is its own proof, except after `ld.so ./program`, which leaves AT_BASE at 0. */
  return loaded->build_id_size == 0 && getauxval(AT_BASE) != 0 &&
         xa_elf_open(elf, process_exe) == 0;
}

/* Also reaches a deleted file, but takes CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN. */
static bool open_mapped_file(struct xa_elf *elf, const struct xa_loaded *loaded) {
  uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;
  char path[64];
  snprintf(path, sizeof path, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR,
           loaded->code_start & ~page_mask, (loaded->code_end + page_mask) & ~page_mask);
  return open_if_same(elf, path, loaded);
}

/* The kernel maps its whole image, which ends with the section headers. */
static bool open_vdso(struct xa_elf *elf) {
  const xa_elf_header *header = (const xa_elf_header *)getauxval(AT_SYSINFO_EHDR);
  if (!header) return false;
  size_t size = header->e_shoff + ((size_t)header->e_shnum * header->e_shentsize);
  return xa_elf_open_memory(elf, header, size) == 0;
}

bool xa_elf_open_loaded(struct xa_elf *elf, const struct xa_loaded *loaded) {
  if (strcmp(loaded->path, "[vdso]") == 0) return open_vdso(elf);
  return (loaded->is_executable && open_executable(elf, loaded)) ||
         open_if_same(elf, loaded->path, loaded) || open_mapped_file(elf, loaded);
}

bool xa_elf_is_running(const struct xa_elf *elf) {
  struct stat status;
  return (stat(process_exe, &status) == 0 || stat(thread_exe, &status) == 0) &&
         xa_file_stamp(&status) == elf->stamp;
}

void xa_build_id_text(const uint8_t *build_id, size_t size, char text[XA_BUILD_ID_TEXT_SIZE]) {
  static const char digits[] = "0123456789abcdef";
  for (size_t i = 0; i < XA_MIN(size, XA_ELF_BUILD_ID_MAX); i++) {
    *text++ = digits[build_id[i] >> 4];
    *text++ = digits[build_id[i] & 0xf];
  }
  *text = '\0';
}
