/* A dlsym that allocates, as older glibc's did, and keeps a block for later. */
#include <dlfcn.h>

#include "tests/support/programs/scene.h"

static char *first_block;

void *dlsym(void *restrict scope, const char *restrict name) {
  if (!first_block) first_block = memcpy(calloc(1, 32), "text", 5);
  free(realloc(malloc(10), 20));
  void *(*real)(void *restrict, const char *restrict) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  /* RTLD_NEXT goes by the return address. */
  __attribute__((musttail)) return real(scope, name);
}

__attribute__((destructor)) static void use_first_block(void) {
  if (!first_block) return;
  char *moved = realloc(first_block, 1000);
  CHECK(strcmp(moved, "text") == 0);
  free(moved);
}
