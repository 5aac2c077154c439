/* The loader says what is at an address now; a hash table of records, which only grows, says
 * whether we have met it before. Nothing tells us of dlclose, so each look-up checks that the
 * record still describes what is there. */
#include "agent/modules/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "agent/modules/image.h"
#include "agent/modules/path.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/memory.h"
#include "exporter/elf/stamp.h"

enum { MAX_MODULES = 16384, BUCKETS = 256, CHUNK_SIZE = 32 * 1024, SMALLEST_PAGE = 4096 };

struct record {
  struct xa_module module;
  const struct record *next; /* In its bucket. */
  uintptr_t build_id_at;
  uint64_t fingerprint; /* Only without a build id. */
  char loader_name[];   /* Followed by the path. */
};

struct chunk {
  _Atomic size_t used;
  alignas(struct record) char bytes[CHUNK_SIZE];
};

/* Records are published with release and found with acquire, and never change afterwards. */
static _Atomic(const struct record *) by_id[MAX_MODULES];
static _Atomic(const struct record *) buckets[BUCKETS];
static _Atomic uint32_t last_id = XA_EXECUTABLE_ID;

/* Static, so that the modules of an ordinary program are known even if mmap fails. */
static struct chunk first_chunk;
static _Atomic(struct chunk *) current_chunk = &first_chunk;

static struct record *allocate(size_t size) {
  size = (size + alignof(struct record) - 1) & ~(alignof(struct record) - 1);
  if (size > CHUNK_SIZE) return NULL;
  for (;;) {
    struct chunk *chunk = atomic_load(&current_chunk);
    size_t used = atomic_load(&chunk->used);
    if (used + size > CHUNK_SIZE) {
      struct chunk *fresh = xa_map(sizeof *fresh);
      if (!fresh) return NULL;
      if (!atomic_compare_exchange_strong(&current_chunk, &chunk, fresh)) {
        xa_unmap(fresh, sizeof *fresh);
      }
    } else if (atomic_compare_exchange_weak(&chunk->used, &used, used + size)) {
      return (struct record *)(chunk->bytes + used);
    }
  }
}

static struct record *copy_record(const struct xa_module *module, const char *name,
                                  const char *path) {
  size_t name_size = strlen(name) + 1;
  size_t path_size = strlen(path) + 1;
  struct record *record = allocate(sizeof *record + name_size + path_size);
  if (!record) return NULL;
  record->module = *module;
  memcpy(record->loader_name, name, name_size);
  record->module.path = memcpy(record->loader_name + name_size, path, path_size);
  return record;
}

static struct record *copy_with_file(struct xa_module *module, const char *name, const char *path,
                                     bool deleted) {
  struct stat status;
  if (module->build_id_size == 0 && !deleted && stat(path, &status) == 0) {
    module->file_stamp = xa_file_stamp(&status);
  }
  return copy_record(module, name, path);
}

static struct record *copy_with_path(struct xa_module *module, const char *name) {
  if (module->start == getauxval(AT_SYSINFO_EHDR)) return copy_record(module, name, "[vdso]");
  if (name[0] == '/') return copy_with_file(module, name, name, false);
  struct xa_path *path = xa_map(sizeof *path); /* Too much for the stacks that we may be on. */
  struct record *record = path && xa_path_resolve(module, name, path)
                              ? copy_with_file(module, name, path->text, path->deleted)
                              : copy_record(module, name, name);
  xa_unmap(path, sizeof *path);
  return record;
}

/* `module` comes with its bias and segments. */
static struct record *new_record(struct xa_module *module, const char *name) {
  xa_image_measure(module);
  uintptr_t build_id_at = xa_image_read_build_id(module);
  int saved_errno = errno;
  struct record *record = copy_with_path(module, name);
  errno = saved_errno;
  if (!record) return NULL;
  record->build_id_at = build_id_at;
  if (!build_id_at) record->fingerprint = xa_image_fingerprint(module);
  return record;
}

XA_NOINLINE static const struct record *record_executable(void) {
  struct dl_find_object found;
  if (_dl_find_object((void *)getauxval(AT_ENTRY), &found) != 0) return NULL;
  struct xa_module module = {
      .id = XA_EXECUTABLE_ID,
      .bias = found.dlfo_link_map->l_addr,
      .segments = (const void *)getauxval(AT_PHDR),
      .segment_count = getauxval(AT_PHNUM),
  };
  const struct record *record = new_record(&module, "");
  const struct record *earlier = NULL;
  return atomic_compare_exchange_strong(&by_id[XA_EXECUTABLE_ID], &earlier, record) ? record
                                                                                    : earlier;
}

const struct xa_module *xa_module_executable(void) {
  const struct record *record =
      atomic_load_explicit(&by_id[XA_EXECUTABLE_ID], memory_order_acquire);
  if (XA_UNLIKELY(!record)) record = record_executable();
  return record ? &record->module : NULL;
}

/* Fills the bias and segments from the headers, which linkers put in the first page. */
static bool read_header(const struct dl_find_object *found, struct xa_module *module) {
  module->bias = found->dlfo_link_map->l_addr;
  /* The kernel leaves holes in the loader, which may then report each of its segments apart. */
  const ElfW(Ehdr) *header = module->bias && module->bias == _r_debug.r_ldbase
                                 ? (void *)module->bias
                                 : found->dlfo_map_start;
  if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;
  module->segment_count = header->e_phnum;
  module->segments = (const void *)((const char *)header + header->e_phoff);
  return header->e_phoff + header->e_phnum * sizeof *module->segments <= SMALLEST_PAGE;
}

static bool describes(const struct record *record, const struct xa_module *loaded,
                      const char *name) {
  const struct xa_module *module = &record->module;
  if (module->bias != loaded->bias || module->segments != loaded->segments ||
      module->segment_count != loaded->segment_count || strcmp(record->loader_name, name) != 0) {
    return false;
  }
  if (!record->build_id_at) return record->fingerprint == xa_image_fingerprint(loaded);
  return xa_image_readable(loaded, record->build_id_at) >= module->build_id_size &&
         memcmp((const void *)record->build_id_at, module->build_id, module->build_id_size) == 0;
}

static const struct record *find(const struct record *first, const struct xa_module *loaded,
                                 const char *name) {
  while (first && !describes(first, loaded, name)) first = first->next;
  return first;
}

XA_NOINLINE static const struct record *add(_Atomic(const struct record *) *bucket,
                                            struct xa_module *loaded, const char *name) {
  if (atomic_load(&last_id) >= MAX_MODULES - 1) return NULL;
  struct record *record = new_record(loaded, name);
  if (!record) return NULL;
  record->module.id = atomic_fetch_add(&last_id, 1) + 1;
  if (record->module.id >= MAX_MODULES) return NULL;
  atomic_store(&by_id[record->module.id], record);
  const struct record *first = atomic_load(bucket);
  do {
    const struct record *rival = find(first, loaded, name);
    if (rival) return rival;
    record->next = first;
  } while (!atomic_compare_exchange_weak(bucket, &first, record));
  return record;
}

const struct xa_module *xa_module_at(uintptr_t address) {
  const struct xa_module *executable = xa_module_executable();
  if (!executable) return NULL;
  /* Its holes are not reserved, so something else may be mapped between its segments. */
  if (address >= executable->start && address < executable->end &&
      xa_image_segment_at(executable, address, 0)) {
    return executable;
  }
  struct dl_find_object found;
  if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map) return NULL;
  const char *name = found.dlfo_link_map->l_name;
  if (found.dlfo_link_map->l_addr == executable->bias && name[0] == '\0') return executable;
  struct xa_module loaded = {0};
  if (!read_header(&found, &loaded)) return NULL;

  _Atomic(const struct record *) *bucket = &buckets[xa_hash_mix(0, loaded.bias) % BUCKETS];
  const struct record *record =
      find(atomic_load_explicit(bucket, memory_order_acquire), &loaded, name);
  if (XA_UNLIKELY(!record)) record = add(bucket, &loaded, name);
  return record ? &record->module : NULL;
}

const struct xa_module *xa_frame_module(xa_frame frame) {
  uint64_t id = frame >> XA_FRAME_OFFSET_BITS;
  if (id >= MAX_MODULES) return NULL;
  const struct record *record = atomic_load_explicit(&by_id[id], memory_order_acquire);
  return record ? &record->module : NULL;
}
