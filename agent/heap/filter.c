#include "agent/heap/filter.h"

enum { TOP_SHIFT = 56, SPILLED = 0x80, MOST_SPILLS = 0x7f };

/* The shift of the first byte that equals `value`, or TOP_SHIFT. */
static unsigned find_lane(uint64_t word, uint32_t value) {
  unsigned shift = 0;
  while (shift < TOP_SHIFT && (word >> shift & 0xff) != value) shift += 8;
  return shift;
}

static uint64_t add_spills(uint64_t word, int change) {
  int spills = (int)(word >> TOP_SHIFT) & MOST_SPILLS;
  if (spills == MOST_SPILLS) return word; /* The count is lost: say "perhaps" for ever. */
  spills += change;
  uint64_t top = spills ? (uint64_t)(SPILLED | spills) : 0;
  return top << TOP_SHIFT | (word << 8 >> 8);
}

/* Members with equal fingerprints are interchangeable: whichever leaves first clears the byte, and
 * the spill count covers the other. */
static void update(struct xa_filter *filter, uintptr_t address, int change) {
  struct xa_filter_key key = xa_filter_key_of(address);
  uint64_t word = atomic_load(&filter->words[key.word]);
  uint64_t changed;
  do {
    unsigned shift = find_lane(word, change > 0 ? 0 : key.fingerprint);
    changed =
        shift == TOP_SHIFT ? add_spills(word, change) : word ^ (uint64_t)key.fingerprint << shift;
  } while (!atomic_compare_exchange_weak(&filter->words[key.word], &word, changed));
}

void xa_filter_add(struct xa_filter *filter, uintptr_t address) {
  update(filter, address, 1);
}

void xa_filter_remove(struct xa_filter *filter, uintptr_t address) {
  update(filter, address, -1);
}
