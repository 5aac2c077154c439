#include "agent/modules/image.h"

#include <dlfcn.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"

/* Taken at every look-up, so a fingerprint reads only this much from each end of a table. */
enum { FINGERPRINT_SPAN = 256 };

void xa_image_measure(struct xa_module *module) {
  module->start = UINTPTR_MAX;
  module->end = 0;
  for (size_t i = 0; i < module->segment_count; i++) {
    const ElfW(Phdr) *segment = &module->segments[i];
    if (segment->p_type != PT_LOAD) continue;
    uintptr_t start = module->bias + segment->p_vaddr;
    module->start = XA_MIN(module->start, start);
    module->end = XA_MAX(module->end, start + segment->p_memsz);
    if (!(segment->p_flags & PF_X)) continue;
    if (module->code_size == 0) {
      module->code_address = segment->p_vaddr;
      module->code_offset = segment->p_offset;
    }
    module->code_size = segment->p_vaddr + segment->p_memsz - module->code_address;
  }
}

const ElfW(Phdr) * xa_image_segment(const struct xa_module *module, uint32_t type) {
  for (size_t i = 0; i < module->segment_count; i++) {
    if (module->segments[i].p_type == type) return &module->segments[i];
  }
  return NULL;
}

const ElfW(Phdr) *
    xa_image_segment_at(const struct xa_module *module, uintptr_t address, uint32_t access) {
  for (size_t i = 0; i < module->segment_count; i++) {
    const ElfW(Phdr) *segment = &module->segments[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & access) == access &&
        address - module->bias - segment->p_vaddr < segment->p_memsz) {
      return segment;
    }
  }
  return NULL;
}

size_t xa_image_readable(const struct xa_module *module, uintptr_t address) {
  const ElfW(Phdr) *segment = xa_image_segment_at(module, address, PF_R);
  return segment ? module->bias + segment->p_vaddr + segment->p_memsz - address : 0;
}

static size_t padded(size_t size, size_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

static uintptr_t read_notes(struct xa_module *module, const ElfW(Phdr) * segment) {
  uintptr_t next = module->bias + segment->p_vaddr;
  size_t left = XA_MIN(segment->p_memsz, xa_image_readable(module, next));
  size_t alignment = segment->p_align == 8 ? 8 : 4;
  while (left >= sizeof(ElfW(Nhdr))) {
    const ElfW(Nhdr) *note = (const void *)next;
    if (note->n_namesz > left || note->n_descsz > left) break;
    size_t value_at = padded(sizeof *note + note->n_namesz, alignment);
    if (value_at + note->n_descsz > left) break;
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
        memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 && note->n_descsz > 0) {
      module->build_id_size = XA_MIN(note->n_descsz, XA_BUILD_ID_MAX);
      memcpy(module->build_id, (const void *)(next + value_at), module->build_id_size);
      return next + value_at;
    }
    size_t size = XA_MIN(left, padded(value_at + note->n_descsz, alignment));
    next += size;
    left -= size;
  }
  return 0;
}

uintptr_t xa_image_read_build_id(struct xa_module *module) {
  for (size_t i = 0; i < module->segment_count; i++) {
    if (module->segments[i].p_type != PT_NOTE) continue;
    uintptr_t found = read_notes(module, &module->segments[i]);
    if (found) return found;
  }
  return 0;
}

static uint64_t hash_ends(uint64_t hash, const struct xa_module *module, uintptr_t table,
                          size_t size) {
  if (xa_image_readable(module, table) < size || size == 0) return hash;
  size_t span = XA_MIN(size, FINGERPRINT_SPAN);
  hash = xa_hash_bytes(hash, (const void *)table, span);
  return size > span ? xa_hash_bytes(hash, (const void *)(table + size - span), span) : hash;
}

static uint64_t hash_symbol_names(uint64_t hash, const struct xa_module *module) {
  const ElfW(Phdr) *segment = xa_image_segment(module, PT_DYNAMIC);
  if (!segment) return hash;
  const ElfW(Dyn) *entries = (const void *)(module->bias + segment->p_vaddr);
  uintptr_t names = 0;
  size_t size = 0;
  for (size_t i = 0; i < segment->p_memsz / sizeof *entries && entries[i].d_tag != DT_NULL; i++) {
    if (entries[i].d_tag == DT_STRTAB) names = entries[i].d_un.d_ptr;
    if (entries[i].d_tag == DT_STRSZ) size = entries[i].d_un.d_val;
  }
  /* The loader relocates these entries only if they are writable. */
  if (!(segment->p_flags & PF_W)) names += module->bias;
  return hash_ends(hash, module, names, size);
}

uint64_t xa_image_fingerprint(const struct xa_module *module) {
  uint64_t hash =
      xa_hash_bytes(0, module->segments, module->segment_count * sizeof *module->segments);
  const ElfW(Phdr) *index = xa_image_segment(module, DLFO_EH_SEGMENT_TYPE);
  if (index) hash = hash_ends(hash, module, module->bias + index->p_vaddr, index->p_memsz);
  for (size_t i = 0; i < module->segment_count; i++) {
    const ElfW(Phdr) *segment = &module->segments[i];
    if (segment->p_type != PT_LOAD || segment->p_flags != PF_R) continue;
    hash = hash_ends(hash, module, module->bias + segment->p_vaddr, segment->p_memsz);
  }
  return hash_symbol_names(hash, module);
}
