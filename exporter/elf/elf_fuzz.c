#include <stdlib.h>

#include "base/memory.h"
#include "exporter/elf/elf.h"
#include "exporter/elf/functions.h"

static void read_name(void *elf, const struct xa_elf_function *function) {
  char name[XA_ELF_LONGEST_NAME];
  xa_elf_function_name(elf, function, name);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct xa_elf elf;
  if (xa_elf_open_memory(&elf, bytes, size) == 0) {
    xa_elf_each_function(&elf, read_name, &elf);
    const xa_elf_section *section = xa_elf_find_section(&elf, ".text");
    if (section) xa_free(xa_elf_load_section(&elf, section));
    xa_elf_close(&elf);
  }
  if (xa_memory_used() != 0) abort();
  return 0;
}
