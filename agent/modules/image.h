/* Reads the headers of a module that is loaded. Context: any. No lock, no malloc. */
#pragma once

#include <stdbool.h>

#include "agent/modules/modules.h"

/* Sets `start`, `end` and `code_*` from `bias` and `segments`. */
void xa_image_measure(struct xa_module *module);

/* The first segment of `type`, or NULL. */
const ElfW(Phdr) * xa_image_segment(const struct xa_module *module, uint32_t type);

/* The loaded segment that holds `address` and has all the PF_* bits in `access`, or NULL. */
const ElfW(Phdr) *
    xa_image_segment_at(const struct xa_module *module, uintptr_t address, uint32_t access);

/* How many bytes from `address` on are readable within one segment. */
size_t xa_image_readable(const struct xa_module *module, uintptr_t address);

/* Sets `build_id` and returns where its bytes are loaded; 0 if there is none. */
uintptr_t xa_image_read_build_id(struct xa_module *module);

/* Stands in for a build id. It covers no code, which sleds and debuggers rewrite. */
uint64_t xa_image_fingerprint(const struct xa_module *module);
