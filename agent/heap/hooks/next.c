#include "agent/heap/hooks/next.h"

#include <errno.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "agent/threads/next.h"

/* Serves what dlsym allocates while it looks for malloc: nothing in today's glibc, but a little in
 * older ones and in tools that wrap it. Its bytes are never reused, so they are zero. */
static alignas(max_align_t) char arena[8192];
static size_t arena_used;

static enum { UNKNOWN, LOOKING, FOUND } state;
static struct xa_allocator real;

/* False while the search is under way, further up this stack. */
static bool find_allocator(void) {
  if (state != UNKNOWN) return state == FOUND;
  state = LOOKING;
  real = (struct xa_allocator){
      .malloc = xa_wrapped_symbol("malloc"),
      .free = xa_wrapped_symbol("free"),
      .calloc = xa_wrapped_symbol("calloc"),
      .realloc = xa_wrapped_symbol("realloc"),
      .posix_memalign = xa_wrapped_symbol("posix_memalign"),
      .aligned_alloc = xa_wrapped_symbol("aligned_alloc"),
      .memalign = xa_wrapped_symbol("memalign"),
      .valloc = xa_wrapped_symbol("valloc"),
      .pvalloc = xa_wrapped_symbol("pvalloc"),
  };
  struct xa_allocator early = xa_next_allocator;
  xa_next_allocator = real;
  if (arena_used) { /* Only these two know the arena's blocks. */
    xa_next_allocator.free = early.free;
    xa_next_allocator.realloc = early.realloc;
  }
  state = FOUND;
  return true;
}

/* For a host whose malloc is not ours, and which may first call another hook from two threads. */
__attribute__((constructor(101))) static void find_allocator_at_start(void) {
  find_allocator();
}

/* The bytes from `block` to the arena's end, or 0 if it lies elsewhere. */
static size_t arena_bytes_from(const void *block) {
  uintptr_t offset = (uintptr_t)block - (uintptr_t)arena;
  return offset < sizeof arena ? sizeof arena - offset : 0;
}

static void *early_malloc(size_t size) {
  if (find_allocator()) return real.malloc(size);
  if (size >= sizeof arena - arena_used) return NULL;
  void *block = arena + arena_used;
  arena_used += (size / alignof(max_align_t) + 1) * alignof(max_align_t);
  return block;
}

static void early_free(void *block) {
  if (!arena_bytes_from(block) && find_allocator()) real.free(block);
}

static void *early_calloc(size_t count, size_t size) {
  if (find_allocator()) return real.calloc(count, size);
  return __builtin_mul_overflow(count, size, &size) ? NULL : early_malloc(size);
}

static void *early_realloc(void *block, size_t size) {
  size_t readable = arena_bytes_from(block);
  if (!readable && find_allocator()) return real.realloc(block, size);
  void *moved = early_malloc(size);
  if (moved && readable) memmove(moved, block, XA_MIN(size, readable));
  return moved;
}

static int early_posix_memalign(void **block, size_t alignment, size_t size) {
  return find_allocator() ? real.posix_memalign(block, alignment, size) : ENOMEM;
}

static void *early_aligned_alloc(size_t alignment, size_t size) {
  return find_allocator() ? real.aligned_alloc(alignment, size) : NULL;
}

static void *early_memalign(size_t alignment, size_t size) {
  return find_allocator() ? real.memalign(alignment, size) : NULL;
}

static void *early_valloc(size_t size) {
  return find_allocator() ? real.valloc(size) : NULL;
}

static void *early_pvalloc(size_t size) {
  return find_allocator() ? real.pvalloc(size) : NULL;
}

struct xa_allocator xa_next_allocator = {
    .malloc = early_malloc,
    .free = early_free,
    .calloc = early_calloc,
    .realloc = early_realloc,
    .posix_memalign = early_posix_memalign,
    .aligned_alloc = early_aligned_alloc,
    .memalign = early_memalign,
    .valloc = early_valloc,
    .pvalloc = early_pvalloc,
};
