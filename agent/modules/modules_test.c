#include "agent/modules/modules.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "tests/support/scratch.h"

/* Alike in size and layout, and without build ids. */
#define APPLE "tests/unwind/apple.so"
#define MELON "tests/unwind/melon.so"

static const char *copy(const char *source, const char *target) {
  size_t size;
  const char *bytes = xt_read_file(source, &size);
  unlink(target);
  FILE *file = fopen(target, "wb");
  cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
  return target;
}

static const struct xa_module *module_of(void *plugin) {
  cr_assert(plugin, "%s", dlerror());
  const struct xa_module *module = xa_module_at((uintptr_t)dlsym(plugin, "enter_plugin"));
  cr_assert(module);
  return module;
}

static const struct xa_module *visit(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  const struct xa_module *module = module_of(plugin);
  dlclose(plugin);
  return module;
}

Test(modules, the_executable_is_first_whatever_is_seen_first) {
  const struct xa_module *vdso = xa_module_at(getauxval(AT_SYSINFO_EHDR));
  cr_expect_str_eq(vdso->path, "[vdso]");
  const struct xa_module *executable = xa_module_at((uintptr_t)visit);
  cr_expect_eq(executable->id, XA_EXECUTABLE_ID);
  cr_expect_str_eq(executable->path, xt_keep(realpath("/proc/self/exe", NULL)));
  cr_expect_gt(executable->build_id_size, 0);
  cr_expect_eq(xa_frame_module(xa_frame_in(vdso, vdso->start + 8)), vdso);
}

Test(modules, the_loader_is_one_module) {
  const struct xa_module *loader = xa_module_at(getauxval(AT_BASE));
  cr_assert(loader);
  cr_expect_eq(xa_module_at(loader->end - 1), loader);
}

Test(modules, other_memory_has_none) {
  errno = EDOM;
  const struct xa_module *module = xa_module_at((uintptr_t)__builtin_frame_address(0));
  int error = errno;
  cr_expect_null(module);
  cr_expect_eq(error, EDOM);
  cr_expect_null(xa_frame_module(xa_frame_in(NULL, UINTPTR_MAX)));
}

Test(modules, another_file_with_the_same_name_and_address_is_another_module) {
  const char *path = xt_format("%s/plugin.so", xt_temp_dir());
  visit(copy(APPLE, path)); /* Lets the first look-up map what it needs. */
  const struct xa_module *apple = visit(path);
  cr_expect_eq(visit(path), apple);
  const struct xa_module *melon = visit(copy(MELON, path));
  cr_assert_eq(melon->start, apple->start);
  cr_expect_neq(melon->id, apple->id);
  cr_expect_neq(melon->file_stamp, 0);
}

Test(modules, hundreds_of_loads_keep_their_own_paths) {
  enum { LOADS = 400 };
  const char *folder = xt_temp_dir();
  xa_frame frames[LOADS];
  for (int i = 0; i < LOADS; i++) {
    const struct xa_module *module = visit(copy(APPLE, xt_format("%s/%d.so", folder, i)));
    frames[i] = xa_frame_in(module, module->start);
  }
  for (int i = 0; i < LOADS; i++) {
    cr_assert_str_eq(xa_frame_module(frames[i])->path, xt_format("%s/%d.so", folder, i));
  }
}

Test(modules, a_relative_path_survives_chdir) {
  const char *folder = xt_keep(realpath(xt_temp_dir(), NULL));
  const char *path = copy(APPLE, xt_format("%s/plugin.so", folder));
  cr_assert_eq(chdir(folder), 0);
  void *plugin = dlopen("./plugin.so", RTLD_NOW);
  cr_assert_eq(chdir("/"), 0);
  cr_expect_str_eq(module_of(plugin)->path, path);
}
