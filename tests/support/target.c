#include "tests/support/target.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/run.h"
#include "tests/support/scratch.h"

static const struct cpu {
  const char *name, *triple, *emulator;
  int machine;
} CPUS[] = {
    {"x86_64", "x86_64-linux-gnu", NULL, EM_X86_64},
    {"aarch64", "aarch64-linux-gnu", "qemu-aarch64", EM_AARCH64},
    {"armhf", "arm-linux-gnueabihf", "qemu-arm", EM_ARM},
};

/* The launcher that e2e_test() writes sets the XT_ variables. */
static const char *variable(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value ? value : otherwise;
}

static const struct cpu *cpu_under_test(void) {
  for (size_t i = 0; i < XA_LENGTH(CPUS); i++) {
    if (strcmp(CPUS[i].name, variable("XT_CPU", "x86_64")) == 0) return &CPUS[i];
  }
  abort();
}

const char *xt_cpu(void) {
  return cpu_under_test()->name;
}

bool xt_emulated(void) {
  return cpu_under_test()->emulator != NULL;
}

void xt_skip_if_emulated(const char *reason) {
  if (xt_emulated()) cr_skip_test("%s", reason);
}

bool xt_is_qemu_7(void) {
  return xt_emulated() &&
         strstr(xt_run(cpu_under_test()->emulator, .args = XT_LIST("--version"))->out,
                " version 7.");
}

void xt_skip_if_forks_are_fragile(void) {
  if (xt_is_qemu_7()) cr_skip_test("QEMU 7 cannot fork a program with threads");
}

const char *xt_sysroot(void) {
  return variable("XT_SYSROOT", "");
}

const char *xt_path(const char *name) {
  if (name[0] == '/') return name;
  char *folders = xt_format("%s:.:" XT_SYSTEM_PATH, variable("XT_PACKAGE", "."));
  for (const char *folder; (folder = strsep(&folders, ":"));) {
    const char *path = xt_format("%s/%s", folder, name);
    if (access(path, F_OK) != 0) continue;
    /* A system program may act on the name it is called by. Ours need their real $ORIGIN. */
    return folder[0] == '/' ? path : xt_keep(realpath(path, NULL));
  }
  cr_assert_fail("%s is not among the test's programs or data, and is not installed", name);
  return NULL;
}

const char *xt_system_library(const char *name) {
  const char *path = xt_format("%s/usr/lib/%s/%s", xt_sysroot(), cpu_under_test()->triple, name);
  cr_assert(access(path, R_OK) == 0, "%s is not installed", path);
  return path;
}

const char *xt_emulator_for(const char *path) {
  Elf32_Ehdr header = {0}; /* The 64-bit header is the same up to `e_machine`. */
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return NULL;
  bool is_elf = read(file, &header, sizeof header) == sizeof header &&
                memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
  close(file);
  for (size_t i = 0; is_elf && i < XA_LENGTH(CPUS); i++) {
    if (CPUS[i].machine == header.e_machine && CPUS[i].emulator) return xt_path(CPUS[i].emulator);
  }
  return NULL;
}
