/* The function symbols of an ELF file, streamed, so that memory does not grow with the table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "exporter/elf/elf.h"

/* With its NUL. Longer names are cut. */
#define XA_ELF_LONGEST_NAME 4096

struct xa_elf_function {
  uint64_t address;                 /* Without ARM's Thumb bit. */
  uint64_t size;                    /* 0 if unknown. */
  uint64_t name_offset, name_limit; /* In the file. */
  unsigned binding;                 /* STB_* */
};

typedef void xa_elf_function_visitor(void *context, const struct xa_elf_function *function);

/* Visits each function that .symtab defines or, if there is none, .dynsym. False if the table
 * could not be read to its end. */
bool xa_elf_each_function(const struct xa_elf *elf, xa_elf_function_visitor *visit, void *context);

/* Reads the name, without any "@version". False if it is empty or cannot be read. */
bool xa_elf_function_name(const struct xa_elf *elf, const struct xa_elf_function *function,
                          char name[XA_ELF_LONGEST_NAME]);
