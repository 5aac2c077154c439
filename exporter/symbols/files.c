#include "exporter/symbols/files.h"

#include "exporter/symbols/debug_file.h"

static bool has_symtab(const struct xa_elf *elf) {
  return xa_elf_find_section_of_type(elf, SHT_SYMTAB) != NULL;
}

static bool has_dwarf(const struct xa_elf *elf) {
  const xa_elf_section *info = xa_elf_find_section(elf, ".debug_info");
  return info && info->sh_type != SHT_NOBITS;
}

bool xa_symbol_files_open(struct xa_symbol_files *files, const struct xa_loaded *loaded,
                          const char *debug_root) {
  *files = (struct xa_symbol_files){.debug.file = -1, .symbols = &files->own};
  if (!xa_elf_open_loaded(&files->own, loaded)) return false;
  if (has_dwarf(&files->own)) files->dwarf = &files->own;
  if ((!files->dwarf || !has_symtab(&files->own)) &&
      xa_debug_file_open(&files->debug, &files->own, loaded->path, debug_root)) {
    if (!files->dwarf && has_dwarf(&files->debug)) files->dwarf = &files->debug;
    if (!has_symtab(&files->own) && has_symtab(&files->debug)) files->symbols = &files->debug;
  }
  files->has_all_symbols = has_symtab(files->symbols);
  return true;
}

void xa_symbol_files_close(struct xa_symbol_files *files) {
  xa_elf_close(&files->own);
  xa_elf_close(&files->debug);
}

bool xa_symbol_files_are_unchanged(const struct xa_symbol_files *files) {
  return xa_elf_is_unchanged(&files->own) &&
         (files->debug.file < 0 || xa_elf_is_unchanged(&files->debug));
}
