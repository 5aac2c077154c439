/* A hash index over records that live elsewhere, known by their 1-based ids. Start from {0}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct xa_index_slot {
  uint32_t hash, id;
};

struct xa_index {
  struct xa_index_slot *slots;
  size_t capacity; /* A power of two, or 0. */
  size_t count;
};

/* Whether record `id` is the one that `wanted` describes. */
typedef bool xa_index_match(const void *wanted, uint32_t id);

/* 0 if there is no such record. Inline, so that `matches` is too. */
static inline uint32_t xa_index_find(const struct xa_index *index, uint32_t hash,
                                     xa_index_match *matches, const void *wanted) {
  if (index->count == 0) return 0;
  size_t mask = index->capacity - 1;
  for (size_t at = hash & mask; index->slots[at].id != 0; at = (at + 1) & mask) {
    struct xa_index_slot slot = index->slots[at];
    if (slot.hash == hash && matches(wanted, slot.id)) return slot.id;
  }
  return 0;
}

/* Makes room for one record, so that xa_index_append() cannot fail. */
bool xa_index_reserve(struct xa_index *index);

/* Returns the new record's id, which is the new count. */
uint32_t xa_index_append(struct xa_index *index, uint32_t hash);

void xa_index_free(struct xa_index *index);
