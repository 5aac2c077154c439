#include "agent/copies.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

/* The linker defines it where the archive is linked. */
extern XA_HIDDEN const char __start_xa_text[] __attribute__((weak));

struct first_copy {
  const void *table;
  const char *module_name; /* "" for the program. */
  bool is_this_one;
};

static _Atomic(const void *) other_table;

static size_t padded(size_t size) {
  return (size + 3) & ~(size_t)3;
}

static const void *table_in_notes(const char *notes, size_t size) {
  const size_t our_size = sizeof(ElfW(Nhdr)) + padded(sizeof XA_NOTE_OWNER) + sizeof(int32_t);
  while (size >= our_size) {
    const ElfW(Nhdr) *note = (const void *)notes;
    if (note->n_namesz > size || note->n_descsz > size) break;
    const char *owner = notes + sizeof *note;
    const char *content = owner + padded(note->n_namesz);
    if (note->n_namesz == sizeof XA_NOTE_OWNER && !memcmp(owner, XA_NOTE_OWNER, note->n_namesz)) {
      return content + *(const int32_t *)(const void *)content;
    }
    size_t note_size = (size_t)(content - notes) + padded(note->n_descsz);
    if (note_size > size) break;
    notes += note_size;
    size -= note_size;
  }
  return NULL;
}

static int look_in(struct dl_phdr_info *module, size_t size, void *result) {
  (void)size;
  struct first_copy copy = {.module_name = module->dlpi_name};
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    uintptr_t start = module->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (uintptr_t)&other_table - start < segment->p_memsz) {
      copy.is_this_one = true;
    }
    if (segment->p_type == PT_NOTE && segment->p_align <= 4 && !copy.table) {
      copy.table = table_in_notes((const char *)start, segment->p_memsz);
    }
  }
  /* A linker script may have dropped our own note. */
  if (!copy.table && !copy.is_this_one) return 0;
  *(struct first_copy *)result = copy;
  return 1;
}

bool xa_copies_claim_process(void) {
  struct first_copy first = {.is_this_one = true, .module_name = ""};
  dl_iterate_phdr(look_in, &first);
  if (!first.is_this_one) {
    atomic_store(&other_table, first.table);
    return false;
  }
  /* The shared library is marked nodelete. A plugin that holds the archive is not. */
  if (__start_xa_text && first.module_name[0]) {
    return dlopen(first.module_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != NULL;
  }
  return true;
}

const void *xa_copies_other_table(void) {
  return atomic_load(&other_table);
}
