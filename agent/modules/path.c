#include "agent/modules/path.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool read_proc_link(const char *link, struct xa_path *found) {
  char *path = found->text;
  static const char deleted[] = " (deleted)";
  ssize_t size = readlink(link, path, PATH_MAX);
  if (size <= 0 || size == PATH_MAX) return false;
  path[size] = '\0';
  ssize_t suffix_at = size - (ssize_t)strlen(deleted);
  found->deleted = suffix_at > 0 && strcmp(path + suffix_at, deleted) == 0;
  if (found->deleted) path[suffix_at] = '\0';
  return path[0] == '/';
}

static char *put_hex(char *next, uintptr_t value) {
  int shift = sizeof value * CHAR_BIT - 4;
  while (shift > 0 && value >> shift == 0) shift -= 4;
  for (; shift >= 0; shift -= 4) *next++ = "0123456789abcdef"[value >> shift & 0xf];
  *next = '\0';
  return next;
}

/* The kernel wants a mapping's exact bounds. mprotect may have moved some, so try each segment. */
static bool ask_kernel(const struct xa_module *module, struct xa_path *path) {
  uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;
  for (size_t i = 0; i < module->segment_count; i++) {
    const ElfW(Phdr) *segment = &module->segments[i];
    if (segment->p_type != PT_LOAD) continue;
    uintptr_t start = module->bias + segment->p_vaddr;
    char link[64];
    char *next = put_hex(stpcpy(link, "/proc/self/map_files/"), start & ~page_mask);
    *next++ = '-';
    put_hex(next, (start + segment->p_filesz + page_mask) & ~page_mask);
    if (read_proc_link(link, path)) return true;
  }
  return false;
}

/* Right unless the host has changed directory since the load. glibc's getcwd() may allocate. */
static bool join_working_directory(const char *name, char path[PATH_MAX]) {
  size_t length = 0;
  if (name[0] != '/') {
    if (syscall(SYS_getcwd, path, PATH_MAX) <= 0 || path[0] != '/') return false;
    length = strlen(path);
    if (length > 1) path[length++] = '/';
    if (strncmp(name, "./", 2) == 0) name += 2;
  }
  size_t size = strlen(name) + 1;
  if (length + size > PATH_MAX) return false;
  memcpy(path + length, name, size);
  return true;
}

bool xa_path_resolve(const struct xa_module *module, const char *name, struct xa_path *path) {
  if (name[0] == '\0') {
    /* After `ld.so ./program` there is no interpreter, and the link names the loader. */
    if (getauxval(AT_BASE) != 0 && read_proc_link("/proc/self/exe", path)) return true;
    name = (const char *)getauxval(AT_EXECFN);
  }
  return ask_kernel(module, path) || (name && join_working_directory(name, path->text));
}
