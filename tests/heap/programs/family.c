/* Every form of allocation in C. Sizes are powers of two, so a total shows which one is amiss. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>

#include "tests/support/programs/scene.h"

enum { FORMS = 9, JEMALLOC_ZERO = 0x40, JEMALLOC_ALIGN_256 = 8 };

/* Null unless jemalloc or the agent is there. */
#define OPTIONAL __attribute__((weak))
OPTIONAL void *mallocx(size_t size, int flags);
OPTIONAL void *rallocx(void *block, size_t size, int flags);
OPTIONAL size_t xallocx(void *block, size_t size, size_t extra, int flags);
OPTIONAL void dallocx(void *block, int flags);
OPTIONAL void sdallocx(void *block, size_t size, int flags);
OPTIONAL void free_sized(void *block, size_t size);
OPTIONAL void free_aligned_sized(void *block, size_t alignment, size_t size);

static const volatile size_t too_much = SIZE_MAX - (1 << 24);
static const volatile size_t two = 2;

static void *aligned(void *block, size_t alignment) {
  CHECK(block && (uintptr_t)block % alignment == 0);
  return block;
}

static void allocate_all(void *blocks[FORMS]) {
  blocks[0] = malloc(0);
  blocks[1] = malloc(1);
  blocks[2] = calloc(2, 1);
  blocks[3] = realloc(NULL, 4);
  blocks[4] = reallocarray(NULL, 4, 2);
  blocks[5] = aligned(memalign(512, 16), 512);
  blocks[6] = aligned(aligned_alloc(32, 32), 32);
  CHECK(posix_memalign(&blocks[7], 256, 64) == 0 && aligned(blocks[7], 256));
  blocks[8] = aligned(valloc(128), 4096);
}

static void kept(void) {
  void *blocks[FORMS];
  allocate_all(blocks);
  keep(pvalloc(256));
}

static void freed(void) {
  void *blocks[FORMS];
  allocate_all(blocks);
  free(NULL);
  for (int i = 0; i < FORMS; i++) free(blocks[i]);
}

static void freed_with_size(void) {
  free_sized(malloc(1), 1);
  free_aligned_sized(aligned_alloc(32, 32), 32, 32);
}

static void *small_block(void) {
  return memcpy(malloc(100), "text", 5);
}

static void grown(void) {
  char *block = realloc(small_block(), 1 << 20);
  CHECK(strcmp(block, "text") == 0);
  keep(block);
}

static void shrunk(void) {
  keep(realloc(small_block(), 90));
}

static void resized_to_nothing(void) {
  free(realloc(small_block(), 0));
}

static void refused(void) {
  void *block = small_block();
  void *none = NULL;
  CHECK(!realloc(block, too_much));
  errno = 0;
  CHECK(!reallocarray(block, too_much, 4) && errno == ENOMEM);
  CHECK(!malloc(too_much));
  CHECK(!calloc(SIZE_MAX / 2 + 2, two)); /* The product wraps to 2. */
  CHECK(posix_memalign(&none, 3, 8) == EINVAL);
  keep(block);
}

static void extended(void) {
  char *zeroed = aligned(mallocx(1000, JEMALLOC_ZERO | JEMALLOC_ALIGN_256), 256);
  CHECK(zeroed[0] == 0 && zeroed[999] == 0);
  CHECK(xallocx(zeroed, 1 << 24, 0, 0) < 1 << 24);
  CHECK(xallocx(zeroed, 1001, 0, 0) >= 1000);
  free(zeroed);
  dallocx(mallocx(2000, 0), 0);
  sdallocx(malloc(4000), 4000, 0);
  char *moved = rallocx(small_block(), 8000, 0);
  CHECK(strcmp(moved, "text") == 0);
  keep(moved);
}

static void forms(void) {
  kept();
  freed();
  grown();
  shrunk();
  resized_to_nothing();
  errno = EDOM;
  free(malloc(1));
  printf("errno %d\n", errno);
  refused();
  if (free_sized) freed_with_size();
  if (mallocx) extended();
}

SCENES(SCENE(forms))
