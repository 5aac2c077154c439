/* Stands for a bundled jemalloc, whose names all carry a prefix. */
#include <stddef.h>

void *je_malloc(size_t size) {
  (void)size;
  return NULL;
}
