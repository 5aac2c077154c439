#include "agent/unwind/cache.h"

#include <stdatomic.h>
#include <string.h>

enum {
  INDEX_BITS = 12,
  MAX_RESTORES = 13, /* Every callee-saved register of any CPU; signal frames do not fit. */
  HEAD_WORDS = offsetof(struct xa_rule, restores) / sizeof(uint32_t),
};

_Static_assert(sizeof(struct xa_restore) == sizeof(uint32_t), "a restore is copied as one word");

/* A sequence lock. Its words are 32 bits wide, which every CPU moves in one plain access. */
struct entry {
  _Atomic uint32_t version; /* Odd while being written. */
  _Atomic uint32_t site_low, site_high;
  _Atomic uint32_t words[HEAD_WORDS + MAX_RESTORES];
};

static struct entry entries[1 << INDEX_BITS];

static struct entry *entry_for(xa_frame site) {
  return &entries[site * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS)];
}

static void load_words(struct entry *entry, struct xa_rule *rule, size_t first, size_t count) {
  for (size_t i = first; i < first + count; i++) {
    uint32_t word = atomic_load_explicit(&entry->words[i], memory_order_relaxed);
    memcpy((char *)rule + i * sizeof word, &word, sizeof word);
  }
}

bool xa_rule_cache_find(xa_frame site, struct xa_rule *rule) {
  struct entry *entry = entry_for(site);
  /* Acquire: sees the words of the store that left this version. */
  uint32_t version = atomic_load_explicit(&entry->version, memory_order_acquire);
  if (version % 2 != 0 ||
      atomic_load_explicit(&entry->site_low, memory_order_relaxed) != (uint32_t)site ||
      atomic_load_explicit(&entry->site_high, memory_order_relaxed) != site >> 32) {
    return false;
  }
  load_words(entry, rule, 0, HEAD_WORDS);
  load_words(entry, rule, HEAD_WORDS, rule->count);
  /* Acquire: if any word came from a later store, its odd version is seen below. */
  atomic_thread_fence(memory_order_acquire);
  return atomic_load_explicit(&entry->version, memory_order_relaxed) == version;
}

void xa_rule_cache_store(xa_frame site, const struct xa_rule *rule) {
  if (rule->count > MAX_RESTORES) return;
  struct entry *entry = entry_for(site);
  uint32_t version = atomic_load_explicit(&entry->version, memory_order_relaxed);
  if (version % 2 != 0 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1)) {
    return;
  }
  atomic_thread_fence(memory_order_release); /* Pairs with the reader's fence. */
  atomic_store_explicit(&entry->site_low, (uint32_t)site, memory_order_relaxed);
  atomic_store_explicit(&entry->site_high, (uint32_t)(site >> 32), memory_order_relaxed);
  for (size_t i = 0; i < (size_t)HEAD_WORDS + rule->count; i++) {
    uint32_t word;
    memcpy(&word, (const char *)rule + i * sizeof word, sizeof word);
    atomic_store_explicit(&entry->words[i], word, memory_order_relaxed);
  }
  atomic_store_explicit(&entry->version, version + 2, memory_order_release);
}
