/* Reads an ELF file of this machine's class and byte order. Nothing in the file is trusted, and it
 * is read rather than mapped, so one that shrinks meanwhile gives an error instead of SIGBUS. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XA_ELF_BUILD_ID_MAX 32

typedef ElfW(Ehdr) xa_elf_header;
typedef ElfW(Phdr) xa_elf_segment;
typedef ElfW(Shdr) xa_elf_section;

struct xa_elf {
  int file;           /* -1 for an image in memory. */
  const void *memory; /* NULL for a file. */
  uint64_t size;
  uint64_t stamp; /* Of the file when it was opened. */

  xa_elf_header header;
  xa_elf_segment *segments;
  xa_elf_section *sections;
  char *section_names;
  size_t segment_count, section_count, section_names_size;

  size_t build_id_size; /* 0 if there is none. A longer id is cut. */
  uint8_t build_id[XA_ELF_BUILD_ID_MAX];
};

/* Each returns 0 or a negative errno, of which -ENOEXEC means not ELF, -ENOTSUP another class or
 * byte order, and -EBADMSG truncated or corrupt. Only success needs xa_elf_close(). */
int xa_elf_open(struct xa_elf *elf, const char *path);
int xa_elf_open_memory(struct xa_elf *elf, const void *memory, size_t size);
void xa_elf_close(struct xa_elf *elf);

/* Words for what those return. */
const char *xa_elf_error_text(int error);

/* False unless all the bytes are there. */
bool xa_elf_read(const struct xa_elf *elf, uint64_t offset, void *bytes, size_t size);

/* False if the file was written after it was opened: then discard what was read. */
bool xa_elf_is_unchanged(const struct xa_elf *elf);

/* "" if the name is out of range. */
const char *xa_elf_section_name(const struct xa_elf *elf, const xa_elf_section *section);

/* The first section of that name or SHT_* type, or NULL. */
const xa_elf_section *xa_elf_find_section(const struct xa_elf *elf, const char *name);
const xa_elf_section *xa_elf_find_section_of_type(const struct xa_elf *elf, uint32_t type);

/* The section's `sh_size` bytes and a NUL, for xa_free(). NULL if they are not all in the file or
 * memory ran out. */
void *xa_elf_load_section(const struct xa_elf *elf, const xa_elf_section *section);
