/* The executable and the libraries that the agent has seen. A record outlives dlclose, so a frame
 * keeps its name when another library lands at the same address. */
#pragma once

#include <link.h>
#include <stddef.h>
#include <stdint.h>

#define XA_BUILD_ID_MAX 32
#define XA_EXECUTABLE_ID 1

struct xa_module {
  uint32_t id;          /* From 1, which is the executable. */
  uintptr_t bias;       /* Run-time address minus ELF address. */
  uintptr_t start, end; /* All of its segments. */
  const char *path;     /* Absolute where that can be known; "[vdso]" for the kernel's. */
  size_t build_id_size;
  uint8_t build_id[XA_BUILD_ID_MAX];
  uint64_t file_stamp; /* Without a build id, xa_file_stamp() at first sight; 0 if unknown. */

  /* From the first executable segment to the end of the last: ELF address, size, file offset. */
  uintptr_t code_address, code_size, code_offset;

  /* In the module's own memory: readable only while it is loaded. */
  const ElfW(Phdr) * segments;
  size_t segment_count;
};

/* The module now loaded at `address`, recorded at first sight; NULL if there is none or no room.
 * The same file loaded again at the same place gets the same record.
 * Context: any. No lock, no malloc, errno kept. */
const struct xa_module *xa_module_at(uintptr_t address);

/* NULL only if there is no room. Context: as xa_module_at(). */
const struct xa_module *xa_module_executable(void);

/* A place in code that stays meaningful after dlclose: a module and an offset from its start.
 * Module 0 holds addresses that belong to none. */
typedef uint64_t xa_frame;

#define XA_FRAME_OFFSET_BITS 48
#define XA_FRAME_OFFSET_MASK ((UINT64_C(1) << XA_FRAME_OFFSET_BITS) - 1)

static inline xa_frame xa_frame_in(const struct xa_module *module, uintptr_t address) {
  if (!module) return address & XA_FRAME_OFFSET_MASK;
  return (uint64_t)module->id << XA_FRAME_OFFSET_BITS | (address - module->start);
}

/* NULL for module 0. */
const struct xa_module *xa_frame_module(xa_frame frame);
