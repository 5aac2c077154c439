#include "agent/symbols/module_file.h"

#include "exporter/elf/functions.h"
#include "exporter/symbols/debug_file.h"
#include "exporter/symbols/demangle.h"
#include "exporter/symbols/files.h"

_Static_assert(XA_BUILD_ID_MAX == XA_ELF_BUILD_ID_MAX, "long build ids must be cut alike");

struct xa_loaded xa_module_as_loaded(const struct xa_module *module) {
  return (struct xa_loaded){
      .path = module->path,
      .build_id = module->build_id,
      .build_id_size = module->build_id_size,
      .file_stamp = module->file_stamp,
      .is_executable = module->id == XA_EXECUTABLE_ID,
      .bias = module->bias,
      .code_start = module->bias + module->code_address,
      .code_end = module->bias + module->code_address + module->code_size,
  };
}

static bool lies_within(const struct xa_module *module, const xa_elf_section *section) {
  uintptr_t start = module->bias + section->sh_addr;
  return (section->sh_flags & SHF_ALLOC) && start >= module->start && start <= module->end &&
         section->sh_size <= module->end - start;
}

bool xa_module_find_section(const struct xa_module *module, const char *name, uintptr_t *address,
                            size_t *size) {
  *address = 0;
  *size = 0;
  struct xa_loaded loaded = xa_module_as_loaded(module);
  struct xa_elf elf;
  if (!xa_elf_open_loaded(&elf, &loaded)) return false;
  bool is_sound = xa_elf_is_unchanged(&elf);
  const xa_elf_section *section = xa_elf_find_section(&elf, name);
  if (is_sound && section && lies_within(module, section)) {
    *address = module->bias + section->sh_addr;
    *size = section->sh_size;
  }
  xa_elf_close(&elf);
  return is_sound;
}

struct tour {
  const struct xa_elf *elf;
  uintptr_t bias;
  xa_module_function_visitor *visit;
  void *context;
};

static void visit_function(void *context, const struct xa_elf_function *function) {
  const struct tour *tour = context;
  char symbol[XA_ELF_LONGEST_NAME];
  char name[XA_LONGEST_DEMANGLED];
  char bare_name[XA_LONGEST_DEMANGLED];
  if (!xa_elf_function_name(tour->elf, function, symbol)) return;
  tour->visit(tour->context, tour->bias + (uintptr_t)function->address,
              xa_demangle(symbol, XA_NAME_FULL, name),
              xa_demangle(symbol, XA_NAME_BARE, bare_name));
}

bool xa_module_each_function(const struct xa_module *module, xa_module_function_visitor *visit,
                             void *context) {
  struct xa_loaded loaded = xa_module_as_loaded(module);
  struct xa_symbol_files files;
  if (!xa_symbol_files_open(&files, &loaded, XA_DEBUG_ROOT)) return false;
  struct tour tour = {files.symbols, module->bias, visit, context};
  bool is_sound = xa_elf_each_function(files.symbols, visit_function, &tour) &&
                  xa_symbol_files_are_unchanged(&files);
  xa_symbol_files_close(&files);
  return is_sound;
}
