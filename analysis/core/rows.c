#include "analysis/core/rows.h"

#include <stdalign.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/memory.h"

enum { BLOCK_SIZE = 256 * 1024, FIRST_SLOT_COUNT = 16 };

struct xa_arena_block {
  struct xa_arena_block *next;
  size_t size, used;
  alignas(max_align_t) unsigned char bytes[];
};

/* In the arena, a key is followed by this header and then by its row. */
struct header {
  alignas(max_align_t) const void *key;
  size_t key_size;
};

struct xa_row_slot {
  uint64_t hash;
  void *row;
};

static size_t aligned(size_t size) {
  return (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
}

static void *fail(struct xa_arena *arena) {
  arena->failed = true;
  return NULL;
}

void *xa_arena_array(struct xa_arena *arena, size_t count, size_t size) {
  if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 2) return fail(arena);
  size = aligned(size);
  struct xa_arena_block *block = arena->blocks;
  if (!block || block->size - block->used < size) {
    size_t room = XA_MAX(size, (size_t)BLOCK_SIZE);
    block = xa_alloc(sizeof *block + room);
    if (!block) return fail(arena);
    block->size = room;
    block->next = arena->blocks;
    arena->blocks = block;
  }
  block->used += size;
  arena->used += size;
  return block->bytes + block->used - size;
}

void xa_arena_free(struct xa_arena *arena) {
  while (arena->blocks) {
    struct xa_arena_block *block = arena->blocks;
    arena->blocks = block->next;
    xa_free(block);
  }
  arena->used = 0;
}

struct xa_key xa_text_key(const char *text) {
  return (struct xa_key){text, strlen(text) + 1};
}

static const struct header *header_of(const void *row) {
  return (const struct header *)row - 1;
}

const void *xa_row_key(const void *row) {
  return header_of(row)->key;
}

/* The slot with this key, or the empty one where it belongs. */
static struct xa_row_slot *probe(const struct xa_rows *rows, uint64_t hash, struct xa_key key) {
  for (size_t i = (size_t)hash;; i++) {
    struct xa_row_slot *slot = &rows->slots[i & (rows->slot_count - 1)];
    if (!slot->row) return slot;
    if (slot->hash == hash && header_of(slot->row)->key_size == key.size &&
        memcmp(xa_row_key(slot->row), key.bytes, key.size) == 0) {
      return slot;
    }
  }
}

static bool make_room(struct xa_rows *rows) {
  if (!XA_RESERVE(rows->items, rows->capacity, rows->count + 1)) return false;
  if (rows->count * 2 < rows->slot_count) return true;
  size_t slot_count = XA_MAX(rows->slot_count * 2, (size_t)FIRST_SLOT_COUNT);
  struct xa_row_slot *slots = xa_alloc(slot_count * sizeof *slots);
  if (!slots) return false;
  for (size_t i = 0; i < rows->slot_count; i++) {
    if (!rows->slots[i].row) continue;
    size_t at = (size_t)rows->slots[i].hash;
    while (slots[at & (slot_count - 1)].row) at++;
    slots[at & (slot_count - 1)] = rows->slots[i];
  }
  xa_free(rows->slots);
  rows->slots = slots;
  rows->slot_count = slot_count;
  return true;
}

void *xa_rows_find(const struct xa_rows *rows, struct xa_key key) {
  return rows->count ? probe(rows, xa_hash_bytes(0, key.bytes, key.size), key)->row : NULL;
}

void *xa_rows_get(struct xa_rows *rows, struct xa_arena *arena, struct xa_key key,
                  size_t row_size) {
  if (!make_room(rows)) return fail(arena);
  uint64_t hash = xa_hash_bytes(0, key.bytes, key.size);
  struct xa_row_slot *slot = probe(rows, hash, key);
  if (slot->row) return slot->row;

  unsigned char *bytes =
      xa_arena_array(arena, 1, aligned(key.size) + sizeof(struct header) + row_size);
  if (!bytes) return NULL;
  struct header *header = (struct header *)(bytes + aligned(key.size));
  *header = (struct header){.key = memcpy(bytes, key.bytes, key.size), .key_size = key.size};
  *slot = (struct xa_row_slot){.hash = hash, .row = header + 1};
  rows->items[rows->count++] = slot->row;
  return slot->row;
}

void xa_rows_free(struct xa_rows *rows) {
  xa_free((void *)rows->items);
  xa_free(rows->slots);
  *rows = (struct xa_rows){0};
}
