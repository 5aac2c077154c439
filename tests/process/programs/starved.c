/* starved FIRST LAST: fails the agent's own allocations and mappings with those numbers. The
 * program's definitions come before the agent's and libc's, and know the agent's calls by their
 * return address. The file `count` gets how many there were. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xray_agent.h>

#define PLAIN __attribute__((xray_never_instrument))
#define NOINLINE __attribute__((noinline))

static long first_to_fail, last_to_fail, *count_file;
static _Atomic long count;
static void *(*next_calloc)(size_t, size_t), *(*next_realloc)(void *, size_t);

/* Before any library's constructor. */
PLAIN static void prepare(int argc, char **argv, char **environment) {
  (void)environment;
  if (argc != 3) _exit(2);
  first_to_fail = strtol(argv[1], NULL, 10);
  last_to_fail = strtol(argv[2], NULL, 10);
  next_calloc = dlsym(RTLD_NEXT, "calloc");
  next_realloc = dlsym(RTLD_NEXT, "realloc");
  /* In a file, as the count goes on after the program's last word. */
  int file = open("count", O_RDWR | O_CREAT, 0666);
  if (ftruncate(file, sizeof *count_file) != 0) _exit(2);
  count_file = mmap(NULL, sizeof *count_file, PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
}
__attribute__((section(".preinit_array"), used)) static __typeof__(&prepare) run_first = prepare;

PLAIN static bool fails(void *caller) {
  struct dl_find_object callers, agent;
  if (_dl_find_object(caller, &callers) != 0 ||
      _dl_find_object((void *)xray_agent_version(), &agent) != 0 ||
      callers.dlfo_link_map != agent.dlfo_link_map) {
    return false;
  }
  long number = *count_file = ++count;
  if (number < first_to_fail || number > last_to_fail) return false;
  errno = ENOMEM;
  return true;
}
#define FAILS fails(__builtin_return_address(0))

PLAIN void *calloc(size_t count, size_t size) {
  return FAILS ? NULL : next_calloc(count, size);
}

PLAIN void *realloc(void *block, size_t size) {
  return FAILS ? NULL : next_realloc(block, size);
}

PLAIN void *mmap64(void *at, size_t size, int access, int flags, int file, off64_t offset) {
  return FAILS ? MAP_FAILED : (void *)syscall(SYS_mmap, at, size, access, flags, file, offset);
}

PLAIN void *mremap(void *at, size_t old_size, size_t size, int flags, ...) {
  return FAILS ? MAP_FAILED : (void *)syscall(SYS_mremap, at, old_size, size, flags);
}

/* The system's debug files differ between machines, and take long to read. */
PLAIN int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  return openat(AT_FDCWD, strstr(path, "/usr/lib/debug") ? "" : path, flags, mode);
}

NOINLINE static void step(void) {
  errno = 0;
  void *volatile block = malloc(100);
  if (!block || errno != 0) abort();
  free(block);
}

NOINLINE static void keep(void) {
  static void *volatile kept;
  kept = malloc(1000);
  if (!kept) abort();
}

NOINLINE static void *work(void *label) {
  xray_agent_set_label("part", label);
  for (int i = 0; i < 10; i++) step();
  return NULL;
}

int main(void) {
  keep();
  work("first");
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, "second") != 0) abort();
  pthread_join(thread, NULL);
  xray_agent_flush();
  work("third");
  puts("done");
  return 0;
}
