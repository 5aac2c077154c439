#include "exporter/elf/elf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/memory.h"
#include "exporter/elf/stamp.h"

enum {
  NATIVE_CLASS = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32,
  NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
  MOST_NOTES = 256,
};

static bool holds(const struct xa_elf *elf, uint64_t offset, uint64_t size) {
  return offset <= elf->size && size <= elf->size - offset;
}

bool xa_elf_read(const struct xa_elf *elf, uint64_t offset, void *bytes, size_t size) {
  if (!holds(elf, offset, size)) return false;
  if (elf->memory) {
    memcpy(bytes, (const char *)elf->memory + offset, size);
    return true;
  }
  for (size_t done = 0; done < size;) {
    ssize_t part = pread(elf->file, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (part < 0 && errno == EINTR) continue;
    if (part <= 0) return false;
    done += (size_t)part;
  }
  return true;
}

/* Returns the bytes and a NUL; or NULL, and sets `error`. */
static void *load(const struct xa_elf *elf, uint64_t offset, uint64_t size, int *error) {
  bool is_there = holds(elf, offset, size) && size < SIZE_MAX;
  void *bytes = is_there ? xa_alloc((size_t)size + 1) : NULL;
  if (bytes && xa_elf_read(elf, offset, bytes, (size_t)size)) return bytes;
  *error = is_there && !bytes ? -ENOMEM : -EBADMSG;
  xa_free(bytes);
  return NULL;
}

static int read_header(struct xa_elf *elf) {
  xa_elf_header *header = &elf->header;
  unsigned char *identity = header->e_ident;
  if (!xa_elf_read(elf, 0, identity, EI_NIDENT) || memcmp(identity, ELFMAG, SELFMAG) != 0) {
    return -ENOEXEC;
  }
  if (identity[EI_CLASS] != NATIVE_CLASS || identity[EI_DATA] != NATIVE_ORDER) return -ENOTSUP;
  return xa_elf_read(elf, 0, header, sizeof *header) ? 0 : -EBADMSG;
}

static int read_segments(struct xa_elf *elf) {
  const xa_elf_header *header = &elf->header;
  if (header->e_phnum == 0) return 0;
  if (header->e_phentsize != sizeof(xa_elf_segment)) return -EBADMSG;
  int error = 0;
  elf->segments = load(elf, header->e_phoff, header->e_phnum * sizeof(xa_elf_segment), &error);
  elf->segment_count = header->e_phnum;
  return error;
}

static int read_sections(struct xa_elf *elf) {
  const xa_elf_header *header = &elf->header;
  if (header->e_shoff == 0) return 0;
  xa_elf_section first; /* Holds the numbers that are too large for the header. */
  if (header->e_shentsize != sizeof first ||
      !xa_elf_read(elf, header->e_shoff, &first, sizeof first)) {
    return -EBADMSG;
  }
  uint64_t count = header->e_shnum != 0 ? header->e_shnum : first.sh_size;
  size_t names = header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : first.sh_link;
  if (count > elf->size / sizeof first || names >= count) return -EBADMSG;

  int error = 0;
  elf->sections = load(elf, header->e_shoff, count * sizeof first, &error);
  if (!elf->sections) return error;
  elf->section_count = (size_t)count;
  if (names == SHN_UNDEF) return 0;
  const xa_elf_section *table = &elf->sections[names];
  elf->section_names = load(elf, table->sh_offset, table->sh_size, &error);
  elf->section_names_size = (size_t)table->sh_size;
  return error;
}

static uint64_t round_up(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

static void scan_notes(struct xa_elf *elf, uint64_t offset, uint64_t size, uint64_t alignment) {
  struct {
    ElfW(Nhdr) header;
    char name[sizeof ELF_NOTE_GNU];
  } note;
  if (elf->build_id_size > 0 || !holds(elf, offset, size)) return;
  alignment = alignment == 8 ? 8 : 4;
  uint64_t at = 0;
  for (int i = 0; i < MOST_NOTES && at + sizeof note <= size; i++) {
    if (!xa_elf_read(elf, offset + at, &note, sizeof note)) return;
    uint64_t body = round_up(at + sizeof note.header + note.header.n_namesz, alignment);
    if (note.header.n_type == NT_GNU_BUILD_ID && note.header.n_namesz == sizeof note.name &&
        memcmp(note.name, ELF_NOTE_GNU, sizeof note.name) == 0) {
      size_t id_size = XA_MIN(note.header.n_descsz, sizeof elf->build_id);
      if (xa_elf_read(elf, offset + body, elf->build_id, id_size)) elf->build_id_size = id_size;
      return;
    }
    at = round_up(body + note.header.n_descsz, alignment);
  }
}

/* Sections first: the segments of a separate debug file may describe bytes that it lacks. */
static void read_build_id(struct xa_elf *elf) {
  for (size_t i = 0; i < elf->section_count; i++) {
    const xa_elf_section *section = &elf->sections[i];
    if (section->sh_type != SHT_NOTE) continue;
    scan_notes(elf, section->sh_offset, section->sh_size, section->sh_addralign);
  }
  for (size_t i = 0; i < elf->segment_count; i++) {
    const xa_elf_segment *segment = &elf->segments[i];
    if (segment->p_type != PT_NOTE) continue;
    scan_notes(elf, segment->p_offset, segment->p_filesz, segment->p_align);
  }
}

static int read_tables(struct xa_elf *elf) {
  int error = read_header(elf);
  if (error == 0) error = read_segments(elf);
  if (error == 0) error = read_sections(elf);
  if (error == 0) read_build_id(elf);
  if (error != 0) xa_elf_close(elf);
  return error;
}

int xa_elf_open(struct xa_elf *elf, const char *path) {
  /* Without O_NONBLOCK, a FIFO in the file's place would hang the open. */
  *elf = (struct xa_elf){.file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
  if (elf->file < 0) return -errno;
  struct stat status;
  if (fstat(elf->file, &status) == 0 && S_ISREG(status.st_mode)) {
    elf->size = (uint64_t)status.st_size;
    elf->stamp = xa_file_stamp(&status);
  }
  return read_tables(elf);
}

int xa_elf_open_memory(struct xa_elf *elf, const void *memory, size_t size) {
  *elf = (struct xa_elf){.file = -1, .memory = memory, .size = size};
  return read_tables(elf);
}

void xa_elf_close(struct xa_elf *elf) {
  if (elf->file >= 0) close(elf->file);
  xa_free(elf->segments);
  xa_free(elf->sections);
  xa_free(elf->section_names);
  *elf = (struct xa_elf){.file = -1};
}

const char *xa_elf_error_text(int error) {
  if (error == -ENOEXEC) return "not an ELF file";
  if (error == -ENOTSUP) return "an ELF file for another word size or byte order";
  if (error == -EBADMSG) return "a truncated or corrupt ELF file";
  return strerror(-error);
}

bool xa_elf_is_unchanged(const struct xa_elf *elf) {
  struct stat status;
  return elf->memory || (fstat(elf->file, &status) == 0 && xa_file_stamp(&status) == elf->stamp);
}

const char *xa_elf_section_name(const struct xa_elf *elf, const xa_elf_section *section) {
  return section->sh_name < elf->section_names_size ? elf->section_names + section->sh_name : "";
}

const xa_elf_section *xa_elf_find_section(const struct xa_elf *elf, const char *name) {
  for (size_t i = 0; i < elf->section_count; i++) {
    if (strcmp(xa_elf_section_name(elf, &elf->sections[i]), name) == 0) return &elf->sections[i];
  }
  return NULL;
}

const xa_elf_section *xa_elf_find_section_of_type(const struct xa_elf *elf, uint32_t type) {
  for (size_t i = 0; i < elf->section_count; i++) {
    if (elf->sections[i].sh_type == type) return &elf->sections[i];
  }
  return NULL;
}

void *xa_elf_load_section(const struct xa_elf *elf, const xa_elf_section *section) {
  int error;
  if (section->sh_type == SHT_NOBITS) return NULL;
  return load(elf, section->sh_offset, section->sh_size, &error);
}
