#include "exporter/elf/functions.h"

#include <string.h>

#include "base/macros.h"

typedef ElfW(Sym) elf_symbol;

enum { SYMBOLS_A_READ = 256, NAME_BYTES_A_READ = 256 };

static void visit_symbol(const struct xa_elf *elf, const xa_elf_section *names,
                         const elf_symbol *symbol, xa_elf_function_visitor *visit, void *context) {
  /* Not STT_GNU_IFUNC: its address is that of the resolver, not of the function that it names. */
  if (ELF32_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
      symbol->st_name >= names->sh_size) {
    return;
  }
  uint64_t thumb_bit = elf->header.e_machine == EM_ARM;
  struct xa_elf_function function = {
      .address = symbol->st_value & ~thumb_bit,
      .size = symbol->st_size,
      .name_offset = (uint64_t)names->sh_offset + symbol->st_name,
      .name_limit = (uint64_t)names->sh_offset + names->sh_size,
      .binding = ELF32_ST_BIND(symbol->st_info),
  };
  visit(context, &function);
}

bool xa_elf_each_function(const struct xa_elf *elf, xa_elf_function_visitor *visit, void *context) {
  const xa_elf_section *table = xa_elf_find_section_of_type(elf, SHT_SYMTAB);
  if (!table) table = xa_elf_find_section_of_type(elf, SHT_DYNSYM);
  if (!table) return true;
  if (table->sh_entsize != sizeof(elf_symbol) || table->sh_link >= elf->section_count) return false;

  uint64_t offset = table->sh_offset;
  for (uint64_t left = table->sh_size / sizeof(elf_symbol); left > 0;) {
    elf_symbol symbols[SYMBOLS_A_READ];
    size_t count = (size_t)XA_MIN(left, SYMBOLS_A_READ);
    if (!xa_elf_read(elf, offset, symbols, count * sizeof *symbols)) return false;
    for (size_t i = 0; i < count; i++) {
      visit_symbol(elf, &elf->sections[table->sh_link], &symbols[i], visit, context);
    }
    offset += count * sizeof *symbols;
    left -= count;
  }
  return true;
}

bool xa_elf_function_name(const struct xa_elf *elf, const struct xa_elf_function *function,
                          char name[XA_ELF_LONGEST_NAME]) {
  size_t most =
      (size_t)XA_MIN(function->name_limit - function->name_offset, XA_ELF_LONGEST_NAME - 1);
  size_t size = 0;
  for (bool ended = false; !ended && size < most;) {
    size_t part = XA_MIN(most - size, NAME_BYTES_A_READ);
    if (!xa_elf_read(elf, function->name_offset + size, name + size, part)) return false;
    ended = memchr(name + size, '\0', part) != NULL;
    size += part;
  }
  name[size] = '\0';
  name[strcspn(name, "@")] = '\0';
  return name[0] != '\0';
}
