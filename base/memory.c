#include "base/memory.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"

/* Under a limit, which means inside a host, large blocks bypass malloc: they go back to the kernel
 * when freed, and freeing them does not raise glibc's mmap threshold, which would change how the
 * host's heap behaves. */
enum { LARGE_BLOCK = 64 * 1024 };

struct header {
  alignas(max_align_t) size_t size; /* With this header. */
  bool is_mapped;
};

/* Relaxed throughout: these order nothing. */
static _Atomic size_t limit = SIZE_MAX;
static _Atomic size_t used;
static _Atomic size_t used_by_tables;

void xa_memory_set_limit(size_t bytes) {
  atomic_store_explicit(&limit, bytes, memory_order_relaxed);
}

size_t xa_memory_limit(void) {
  return atomic_load_explicit(&limit, memory_order_relaxed);
}

size_t xa_memory_used(void) {
  return atomic_load_explicit(&used, memory_order_relaxed);
}

static bool charge(_Atomic size_t *account, size_t size, size_t most) {
  size_t before = atomic_load_explicit(account, memory_order_relaxed);
  do {
    if (size > most || before > most - size) return false;
  } while (!atomic_compare_exchange_weak_explicit(account, &before, before + size,
                                                  memory_order_relaxed, memory_order_relaxed));
  return true;
}

static void refund(_Atomic size_t *account, size_t size) {
  atomic_fetch_sub_explicit(account, size, memory_order_relaxed);
}

static void *map_pages(size_t size) {
  int saved_errno = errno;
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  errno = saved_errno;
  return pages == MAP_FAILED ? NULL : pages;
}

bool xa_memory_charge_table(size_t size) {
  if (!charge(&used_by_tables, size, xa_memory_limit() / 2)) return false;
  if (charge(&used, size, xa_memory_limit())) return true;
  refund(&used_by_tables, size);
  return false;
}

void xa_memory_refund_table(size_t size) {
  refund(&used, size);
  refund(&used_by_tables, size);
}

void *xa_map(size_t size) {
  if (!xa_memory_charge_table(size)) return NULL;
  void *pages = map_pages(size);
  if (!pages) xa_memory_refund_table(size);
  return pages;
}

void xa_unmap(void *pages, size_t size) {
  if (!pages) return;
  int saved_errno = errno;
  munmap(pages, size);
  errno = saved_errno;
  xa_memory_refund_table(size);
}

void *xa_alloc(size_t size) {
  if (size > SIZE_MAX - sizeof(struct header)) return NULL;
  size += sizeof(struct header);
  if (!charge(&used, size, xa_memory_limit())) return NULL;
  bool is_mapped = size >= LARGE_BLOCK && xa_memory_limit() != SIZE_MAX;
  struct header *header = is_mapped ? map_pages(size) : calloc(1, size);
  if (!header) {
    refund(&used, size);
    return NULL;
  }
  *header = (struct header){size, is_mapped};
  return header + 1;
}

static void *grow(struct header *header, size_t size) {
  size_t growth = size - header->size;
  if (!charge(&used, growth, xa_memory_limit())) return NULL;
  if (header->is_mapped) {
    void *pages = mremap(header, header->size, size, MREMAP_MAYMOVE);
    header = pages == MAP_FAILED ? NULL : pages;
  } else {
    header = realloc(header, size); /* NOLINT(bugprone-suspicious-realloc-usage): a copy. */
  }
  if (!header) {
    refund(&used, growth);
    return NULL;
  }
  header->size = size;
  return header + 1;
}

void *xa_realloc(void *block, size_t size) {
  if (!block) return xa_alloc(size);
  if (size > SIZE_MAX - sizeof(struct header)) return NULL;
  struct header *header = (struct header *)block - 1;
  size_t old_size = header->size - sizeof *header;
  if (size > old_size && (header->is_mapped || xa_memory_limit() == SIZE_MAX)) {
    return grow(header, size + sizeof *header);
  }
  void *moved = xa_alloc(size);
  if (!moved) return NULL;
  memcpy(moved, block, XA_MIN(size, old_size));
  xa_free(block);
  return moved;
}

char *xa_strdup(const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = xa_alloc(size);
  return copy ? memcpy(copy, text, size) : NULL;
}

void xa_free(void *block) {
  if (!block) return;
  struct header *header = (struct header *)block - 1;
  size_t size = header->size;
  if (header->is_mapped) {
    munmap(header, size);
  } else {
    free(header);
  }
  refund(&used, size);
}

bool xa_reserve(void *items_address, size_t *capacity, size_t count, size_t item_size) {
  if (count <= *capacity) return true;
  size_t roomier = XA_MAX(XA_MAX(count, 8), *capacity * 2);
  if (roomier > SIZE_MAX / item_size) return false;
  void *items;
  memcpy(&items, items_address, sizeof items);
  items = xa_realloc(items, roomier * item_size);
  if (!items) return false;
  memcpy(items_address, &items, sizeof items);
  *capacity = roomier;
  return true;
}
