#include "exporter/symbols/dwarf/libdw.h"

#include <dlfcn.h>

#include "base/log.h"
#include "exporter/fork/gate.h"
#include "exporter/fork/loader_lock.h"

struct xa_libdw xa_libdw;

static bool load(void) {
  void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return false;
  bool complete = true;
#define FIND(name)                                                  \
  xa_libdw.name = (__typeof__(xa_libdw.name))dlsym(library, #name); \
  complete &= xa_libdw.name != NULL;
  XA_LIBDW_FUNCTIONS(FIND)
#undef FIND
  return complete && xa_libdw.elf_version(EV_CURRENT) != EV_NONE;
}

bool xa_libdw_load(void) {
  static bool was_tried;
  static bool is_loaded;
  /* After a forced fork, the loader's own state may be half-written. */
  if (was_tried || xa_fork_gate_was_forced() || xa_loader_was_interrupted()) return is_loaded;
  xa_fork_gate_enter();
  is_loaded = load();
  was_tried = true;
  xa_fork_gate_leave();
  if (!is_loaded) {
    xa_log(XA_LOG_INFO, "no files, lines or inlined functions: cannot load libdw.so.1 (libdw1)");
  }
  return is_loaded;
}
