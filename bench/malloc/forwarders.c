/* The least that a preloaded profiler can cost: malloc and free that only jump to the next. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/macros.h"

static void *first_malloc(size_t size);
static void first_free(void *block);

static void *(*next_malloc)(size_t) = first_malloc;
static void (*next_free)(void *) = first_free;

static void *first_malloc(size_t size) {
  next_malloc = dlsym(RTLD_NEXT, "malloc");
  return next_malloc(size);
}

static void first_free(void *block) {
  next_free = dlsym(RTLD_NEXT, "free");
  next_free(block);
}

XA_EXPORT void *malloc(size_t size) {
  return next_malloc(size);
}

XA_EXPORT void free(void *block) {
  next_free(block);
}
