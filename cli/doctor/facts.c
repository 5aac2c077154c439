#include "cli/doctor/facts.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "exporter/elf/functions.h"
#include "exporter/elf/sled_map.h"
#include "exporter/symbols/debug_file.h"

enum { SMALL_FUNCTION_BYTES = 800 }; /* 200 instructions. */

struct census {
  const struct xa_elf *elf;
  struct xa_binary_facts *facts;
  uint64_t *instrumented; /* Addresses, sorted. */
  size_t capacity;
};

static bool section_holds(const struct xa_elf *elf, const char *name, const char *text) {
  const xa_elf_section *section = xa_elf_find_section(elf, name);
  char *bytes = section ? xa_elf_load_section(elf, section) : NULL;
  bool is_there = bytes && memmem(bytes, section->sh_size, text, strlen(text));
  xa_free(bytes);
  return is_there;
}

static bool has_segment(const struct xa_elf *elf, uint32_t type) {
  for (size_t i = 0; i < elf->segment_count; i++) {
    if (elf->segments[i].p_type == type) return true;
  }
  return false;
}

/* A static PIE has the type of a library, and says otherwise only in its flags. */
static bool is_executable(const struct xa_elf *elf) {
  const xa_elf_section *dynamic = xa_elf_find_section_of_type(elf, SHT_DYNAMIC);
  ElfW(Dyn) entry;
  for (uint64_t at = 0; dynamic && at < dynamic->sh_size &&
                        xa_elf_read(elf, dynamic->sh_offset + at, &entry, sizeof entry);
       at += sizeof entry) {
    if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE)) return true;
  }
  return elf->header.e_type == ET_EXEC;
}

static int by_address(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left;
  uint64_t b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static void read_sleds(struct census *census) {
  const xa_elf_section *section = xa_elf_find_section(census->elf, XA_SLED_MAP_SECTION);
  unsigned char *bytes = section ? xa_elf_load_section(census->elf, section) : NULL;
  if (!bytes) return;
  struct xa_sled_map map = {.bytes = bytes,
                            .size = section->sh_size,
                            .address = section->sh_addr,
                            .word_size = sizeof(ElfW(Addr))};
  size_t count = 0;
  for (struct xa_sled_record record; xa_sled_map_next(&map, &record);) {
    bool is_new = count == 0 || census->instrumented[count - 1] != record.function;
    if (is_new && XA_RESERVE(census->instrumented, census->capacity, count + 1)) {
      census->instrumented[count++] = record.function;
    }
  }
  if (count > 0) qsort(census->instrumented, count, sizeof(uint64_t), by_address);
  census->facts->instrumented_count = count;
  census->facts->unknown_sled_count = map.unknown_count;
  xa_free(bytes);
}

/* What the toolchain adds, and the cold parts of other functions. */
static bool is_scaffolding(const char *name) {
  return strstr(name, "_tm_clones") || strcmp(name, "frame_dummy") == 0 ||
         strcmp(name, "start_xray_agent") == 0 || strcmp(name, "atexit") == 0 ||
         strstr(name, ".cold") || (name[0] == '_' && name[1] != 'Z' && name[1] != 'R');
}

static void count_function(void *context, const struct xa_elf_function *function) {
  struct census *census = context;
  struct xa_binary_facts *facts = census->facts;
  size_t count = facts->instrumented_count;
  const uint64_t *sorted = census->instrumented;
  if (count == 0 || bsearch(&function->address, sorted, count, sizeof *sorted, by_address)) return;
  /* A runtime that is linked in lies outside the program's own code, and should have no sleds. */
  bool is_outside = function->address < sorted[0] || function->address > sorted[count - 1];
  if (is_outside && (facts->has_static_agent || facts->has_stock_runtime)) return;
  char name[XA_ELF_LONGEST_NAME];
  if (!xa_elf_function_name(census->elf, function, name) || is_scaffolding(name)) return;
  facts->plain_count++;
  facts->small_plain_count += function->size < SMALL_FUNCTION_BYTES;
}

static void read_symbols(struct census *census, const struct xa_elf *elf) {
  struct xa_binary_facts *facts = census->facts;
  facts->has_lines |= xa_elf_find_section(elf, ".debug_line") != NULL;
  if (facts->has_symbols || !xa_elf_find_section_of_type(elf, SHT_SYMTAB)) return;
  facts->has_symbols = true;
  census->elf = elf;
  xa_elf_each_function(elf, count_function, census);
}

int xa_read_binary_facts(const char *path, struct xa_binary_facts *facts) {
  struct xa_elf elf;
  int error = xa_elf_open(&elf, path);
  if (error) return error;
  bool is_loaded_alone = !has_segment(&elf, PT_INTERP);
  /* Strings, unlike symbols, survive stripping. */
  *facts = (struct xa_binary_facts){
      .is_static = is_loaded_alone && is_executable(&elf),
      .is_library = is_loaded_alone && !is_executable(&elf),
      .has_shared_agent = section_holds(&elf, ".dynstr", "libxray_agent.so"),
      .has_static_agent = section_holds(&elf, ".dynstr", "posix_memalign") &&
                          section_holds(&elf, ".rodata", "PROFILING_HEAP_LIVE_ENABLED"),
      .has_stock_runtime = section_holds(&elf, ".rodata", "XRay instrumentation map missing"),
      .has_gcc_hooks = section_holds(&elf, ".dynstr", "__cyg_profile_func_enter"),
      .has_build_id = elf.build_id_size > 0,
      .has_unwind_tables = has_segment(&elf, PT_GNU_EH_FRAME) || has_segment(&elf, PT_ARM_EXIDX),
  };
  struct census census = {.elf = &elf, .facts = facts};
  read_sleds(&census);
  read_symbols(&census, &elf);
  struct xa_elf debug;
  if (!facts->has_lines && xa_debug_file_open(&debug, &elf, path, XA_DEBUG_ROOT)) {
    facts->has_debug_file = true;
    read_symbols(&census, &debug);
    xa_elf_close(&debug);
  }
  xa_free(census.instrumented);
  xa_elf_close(&elf);
  return 0;
}
