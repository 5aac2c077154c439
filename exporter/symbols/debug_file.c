#include "exporter/symbols/debug_file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "exporter/elf/loaded.h"

enum {
  CHECKSUM_BLOCK = 16 * 1024,
  LARGEST_TO_CHECKSUM = 256 << 20, /* The whole file is read each time that it is needed. */
};

/* What makes a file the right one: the build id, or the checksum where there is none. */
struct proof {
  const uint8_t *build_id;
  size_t build_id_size;
  uint32_t checksum;
};

static bool has_checksum(const struct xa_elf *elf, uint32_t expected) {
  if (elf->size > LARGEST_TO_CHECKSUM) return false;
  unsigned long checksum = 0;
  for (uint64_t at = 0; at < elf->size; at += CHECKSUM_BLOCK) {
    unsigned char block[CHECKSUM_BLOCK];
    unsigned size = (unsigned)XA_MIN(elf->size - at, sizeof block);
    if (!xa_elf_read(elf, at, block, size)) return false;
    checksum = crc32(checksum, block, size);
  }
  return checksum == expected;
}

static bool is_proven(const struct xa_elf *elf, const struct proof *proof) {
  if (proof->build_id_size == 0) return has_checksum(elf, proof->checksum);
  return elf->build_id_size == proof->build_id_size &&
         memcmp(elf->build_id, proof->build_id, proof->build_id_size) == 0;
}

XA_PRINTF(3, 4)
static bool try_path(struct xa_elf *elf, const struct proof *proof, const char *format, ...) {
  char path[PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  if (length < 0 || length >= PATH_MAX || xa_elf_open(elf, path) != 0) return false;
  /* A link may lead back to the stripped file, which has the right build id too. */
  bool is_useful = xa_elf_find_section_of_type(elf, SHT_SYMTAB) ||
                   xa_elf_find_section(elf, ".debug_info") ||
                   xa_elf_find_section(elf, ".debug_str");
  if (is_useful && is_proven(elf, proof)) return true;
  xa_elf_close(elf);
  return false;
}

static bool try_build_id(struct xa_elf *elf, const struct proof *proof, const char *root) {
  if (proof->build_id_size == 0) return false;
  char id[XA_BUILD_ID_TEXT_SIZE];
  xa_build_id_text(proof->build_id, proof->build_id_size, id);
  return try_path(elf, proof, "%s/.build-id/%.2s/%s.debug", root, id, id + 2);
}

static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash + 1 - path) : 0;
}

static bool try_link(struct xa_elf *debug, const struct proof *proof, const char *name,
                     const char *path, const char *root) {
  int folder = folder_length(path);
  return try_path(debug, proof, "%.*s%s", folder, path, name) ||
         try_path(debug, proof, "%.*s.debug/%s", folder, path, name) ||
         try_path(debug, proof, "%s/%.*s%s", root, folder, path, name);
}

bool xa_debug_file_open(struct xa_elf *debug, const struct xa_elf *elf, const char *path,
                        const char *root) {
  struct proof proof = {.build_id = elf->build_id, .build_id_size = elf->build_id_size};
  if (try_build_id(debug, &proof, root)) return true;

  /* The section is a name, padding, then a checksum. */
  const xa_elf_section *section = xa_elf_find_section(elf, ".gnu_debuglink");
  if (!section || section->sh_size <= sizeof proof.checksum) return false;
  char *link = xa_elf_load_section(elf, section);
  if (!link) return false;
  memcpy(&proof.checksum, link + section->sh_size - sizeof proof.checksum, sizeof proof.checksum);
  bool found = try_link(debug, &proof, link, path, root);
  xa_free(link);
  return found;
}

bool xa_debug_file_open_shared(struct xa_elf *shared, const struct xa_elf *debug,
                               const xa_elf_section *link, const char *root) {
  /* The section is a path, then a build id. */
  char *path = xa_elf_load_section(debug, link);
  if (!path) return false;
  size_t path_size = strlen(path) + 1;
  bool found = false;
  if (path_size < link->sh_size) {
    struct proof proof = {.build_id = (const uint8_t *)path + path_size,
                          .build_id_size = (size_t)link->sh_size - path_size};
    found = try_build_id(shared, &proof, root) ||
            (path[0] == '/' && try_path(shared, &proof, "%s", path));
  }
  xa_free(path);
  return found;
}
