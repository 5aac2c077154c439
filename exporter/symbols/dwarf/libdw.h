/* libdw, loaded at first need: it brings four more libraries, and hosts can run without it. */
#pragma once

#include <elfutils/libdw.h>

/* The `elf_` functions come from libelf, which libdw depends on. */
#define XA_LIBDW_FUNCTIONS(X) \
  X(elf_version)              \
  X(elf_memory)               \
  X(elf_end)                  \
  X(dwarf_begin_elf)          \
  X(dwarf_end)                \
  X(dwarf_setalt)             \
  X(dwarf_new_oom_handler)    \
  X(dwarf_nextcu)             \
  X(dwarf_offdie)             \
  X(dwarf_cu_die)             \
  X(dwarf_child)              \
  X(dwarf_siblingof)          \
  X(dwarf_tag)                \
  X(dwarf_ranges)             \
  X(dwarf_haspc)              \
  X(dwarf_attr_integrate)     \
  X(dwarf_formstring)         \
  X(dwarf_formudata)          \
  X(dwarf_getsrcfiles)        \
  X(dwarf_filesrc)            \
  X(dwarf_getsrc_die)         \
  X(dwarf_linesrc)            \
  X(dwarf_lineno)

struct xa_libdw {
#define XA_LIBDW_MEMBER(name) __typeof__(name) *(name);
  XA_LIBDW_FUNCTIONS(XA_LIBDW_MEMBER)
#undef XA_LIBDW_MEMBER
};

/* Valid once xa_libdw_load() has returned true. */
extern struct xa_libdw xa_libdw;

/* Tries once, and never unloads. Context: one thread at a time, outside the fork gate. */
bool xa_libdw_load(void);
