#include "exporter/profile/index.h"

#include "base/memory.h"

enum {
  FIRST_CAPACITY = 16,
  LAST_CAPACITY = 1 << 28, /* Its bytes fit a 32-bit size_t. */
};

static void place(struct xa_index *index, struct xa_index_slot slot) {
  size_t mask = index->capacity - 1;
  size_t at = slot.hash & mask;
  while (index->slots[at].id != 0) at = (at + 1) & mask;
  index->slots[at] = slot;
}

bool xa_index_reserve(struct xa_index *index) {
  if (index->count < index->capacity - index->capacity / 5) return true;
  if (index->capacity == LAST_CAPACITY) return false;
  struct xa_index larger = {
      .capacity = index->capacity ? index->capacity * 2 : FIRST_CAPACITY,
      .count = index->count,
  };
  larger.slots = xa_alloc(larger.capacity * sizeof *larger.slots);
  if (!larger.slots) return false;
  for (size_t i = 0; i < index->capacity; i++) {
    if (index->slots[i].id != 0) place(&larger, index->slots[i]);
  }
  xa_free(index->slots);
  *index = larger;
  return true;
}

uint32_t xa_index_append(struct xa_index *index, uint32_t hash) {
  uint32_t id = (uint32_t)++index->count;
  place(index, (struct xa_index_slot){.hash = hash, .id = id});
  return id;
}

void xa_index_free(struct xa_index *index) {
  xa_free(index->slots);
  *index = (struct xa_index){0};
}
