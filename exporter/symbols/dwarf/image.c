#include "exporter/symbols/dwarf/image.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "exporter/elf/loaded.h"
#include "exporter/symbols/dwarf/budget.h"

typedef ElfW(Chdr) compression_header;

enum { LONGEST_SECTION_NAME = 24, INFLATE_BLOCK = 16 * 1024, LARGEST_COPY = 1 << 30 };

/* For each byte of the copy. */
enum { NS_TO_COPY = 1, NS_TO_INFLATE = 15 };

/* Also serves as the copy's table of section names. */
static const char wanted[][LONGEST_SECTION_NAME] = {
    "",
    ".shstrtab",
    ".debug_info",
    ".debug_abbrev",
    ".debug_str",
    ".debug_line",
    ".debug_addr",
    ".debug_str_offsets",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_line_str",
};
enum { NAMES_SECTION = 1, FIRST_DWARF_SECTION = 2, SECTION_COUNT = XA_LENGTH(wanted) };

/* The start of a copy. The sections' contents follow. */
struct front {
  xa_elf_header header;
  xa_elf_section sections[SECTION_COUNT];
  char names[sizeof wanted];
};

static const xa_elf_section *find(const struct xa_elf *elf, size_t index) {
  const xa_elf_section *section = xa_elf_find_section(elf, wanted[index]);
  return section && section->sh_type != SHT_NOBITS ? section : NULL;
}

static bool map_whole(struct xa_dwarf_image *image, const struct xa_elf *elf) {
  if (elf->size > SIZE_MAX / 8 || !xa_elf_is_running(elf)) return false;
  for (size_t i = 0; i < elf->section_count; i++) {
    if (elf->sections[i].sh_flags & SHF_COMPRESSED) return false;
  }
  void *bytes = mmap(NULL, (size_t)elf->size, PROT_READ, MAP_PRIVATE, elf->file, 0);
  if (bytes == MAP_FAILED) return false;
  *image = (struct xa_dwarf_image){.bytes = bytes, .size = (size_t)elf->size, .is_mapped = true};
  return true;
}

static bool measure(const struct xa_elf *elf, const xa_elf_section *section, uint64_t *size) {
  *size = section->sh_size;
  if (!(section->sh_flags & SHF_COMPRESSED)) return true;
  compression_header header;
  if (!xa_elf_read(elf, section->sh_offset, &header, sizeof header)) return false;
  *size = header.ch_size;
  return header.ch_type == ELFCOMPRESS_ZLIB;
}

static bool inflate_section(const struct xa_elf *elf, const xa_elf_section *section, char *bytes,
                            size_t size) {
  z_stream zlib = {.next_out = (unsigned char *)bytes, .avail_out = (unsigned)size};
  if (inflateInit(&zlib) != Z_OK) return false;
  int status = Z_OK;
  for (uint64_t at = sizeof(compression_header); status == Z_OK && at < section->sh_size;) {
    unsigned char block[INFLATE_BLOCK];
    zlib.next_in = block;
    zlib.avail_in = (unsigned)XA_MIN(section->sh_size - at, sizeof block);
    if (xa_dwarf_is_past_curfew()) break;
    if (!xa_elf_read(elf, section->sh_offset + at, block, zlib.avail_in)) break;
    at += zlib.avail_in;
    status = inflate(&zlib, Z_NO_FLUSH);
  }
  inflateEnd(&zlib);
  return status == Z_STREAM_END && zlib.avail_out == 0;
}

static int lay_out(struct front *front, const struct xa_elf *elf, size_t *total) {
  *front = (struct front){.header = elf->header};
  front->header.e_phoff = 0;
  front->header.e_phnum = 0;
  front->header.e_shoff = offsetof(struct front, sections);
  front->header.e_shnum = SECTION_COUNT;
  front->header.e_shstrndx = NAMES_SECTION;
  memcpy(front->names, wanted, sizeof wanted);
  front->sections[NAMES_SECTION] = (xa_elf_section){
      .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct front, names), .sh_size = sizeof wanted};

  *total = sizeof *front;
  for (size_t i = FIRST_DWARF_SECTION; i < SECTION_COUNT; i++) {
    const xa_elf_section *original = find(elf, i);
    uint64_t size;
    if (!original) continue;
    if (!measure(elf, original, &size)) return -EBADMSG;
    if (size > LARGEST_COPY - *total) return -EFBIG;
    front->sections[i] = (xa_elf_section){.sh_name = (uint32_t)(i * LONGEST_SECTION_NAME),
                                          .sh_type = SHT_PROGBITS,
                                          .sh_offset = *total,
                                          .sh_size = (size_t)size,
                                          .sh_addralign = 1};
    *total += (size_t)size;
  }
  return 0;
}

static bool fill(char *copy, const struct front *front, const struct xa_elf *elf) {
  memcpy(copy, front, sizeof *front);
  for (size_t i = FIRST_DWARF_SECTION; i < SECTION_COUNT; i++) {
    const xa_elf_section *original = find(elf, i);
    if (!original) continue;
    char *bytes = copy + front->sections[i].sh_offset;
    size_t size = front->sections[i].sh_size;
    bool filled = original->sh_flags & SHF_COMPRESSED
                      ? inflate_section(elf, original, bytes, size)
                      : xa_elf_read(elf, original->sh_offset, bytes, size);
    if (!filled) return false;
  }
  return true;
}

static int64_t estimate_cost_ns(const struct front *front, const struct xa_elf *elf) {
  int64_t cost_ns = 0;
  for (size_t i = FIRST_DWARF_SECTION; i < SECTION_COUNT; i++) {
    const xa_elf_section *original = find(elf, i);
    bool is_compressed = original && (original->sh_flags & SHF_COMPRESSED);
    cost_ns += (int64_t)front->sections[i].sh_size * (is_compressed ? NS_TO_INFLATE : NS_TO_COPY);
  }
  return cost_ns;
}

int xa_dwarf_image_load(struct xa_dwarf_image *image, const struct xa_elf *elf, bool is_budgeted) {
  if (map_whole(image, elf)) return 0;
  struct front front;
  size_t size;
  int error = lay_out(&front, elf, &size);
  if (error != 0) return error;
  size_t limit = xa_memory_limit();
  if (size > limit / 2) return -EFBIG;
  if (size > (limit - XA_MIN(xa_memory_used(), limit)) / 2) return -ENOMEM;
  if (is_budgeted && !xa_dwarf_afford(estimate_cost_ns(&front, elf))) return -EAGAIN;
  char *copy = xa_alloc(size);
  if (!copy) return -ENOMEM;
  if (!fill(copy, &front, elf)) {
    xa_free(copy);
    return -EBADMSG;
  }
  *image = (struct xa_dwarf_image){.bytes = copy, .size = size};
  return 0;
}

void xa_dwarf_image_free(struct xa_dwarf_image *image) {
  if (image->is_mapped) {
    munmap(image->bytes, image->size);
  } else {
    xa_free(image->bytes);
  }
  *image = (struct xa_dwarf_image){0};
}
