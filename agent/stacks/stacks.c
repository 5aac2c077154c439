/* An entry is alive while it has references, one of which is the table's. Only the reader takes the
 * last one away. The index is a hint: a writer first takes a reference to the entry that it names,
 * and only then compares keys. Atomics are sequentially consistent unless a reason is given. */
#include "agent/stacks/stacks.h"

#include <stdbool.h>
#include <string.h>

#include "agent/stacks/pool.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/memory.h"

enum { CHUNK_WORDS = 7, BUCKET_SLOTS = 16, SLOTS_PER_ENTRY = 2, ENTRIES_SHARE = 5 };

struct chunk {
  xa_pool_link next;
  uint64_t words[CHUNK_WORDS];
};

struct entry {
  xa_pool_link first_chunk;
  _Atomic uint32_t references;
  _Atomic uint32_t hash;
  uint32_t word_count;
  uint32_t generation;
  uint32_t slot; /* Its place in the index, from 1; 0 if its bucket was full. */
  _Atomic uint64_t count, amount;
};

struct xa_stacks {
  struct xa_pool entries, chunks;
  struct entry overflow;
  _Atomic uint64_t refusals;
  uint32_t generation; /* Entries of earlier ones are not found, and their counts are void. */
  size_t bucket_count;
  _Atomic xa_stack_id index[];
};

struct xa_stacks *xa_stacks_new(size_t most_bytes) {
  size_t entry_count =
      most_bytes / ENTRIES_SHARE / (sizeof(struct entry) + SLOTS_PER_ENTRY * sizeof(xa_stack_id));
  size_t bucket_count = entry_count * SLOTS_PER_ENTRY / BUCKET_SLOTS + 1;
  size_t fixed = sizeof(struct xa_stacks) + bucket_count * BUCKET_SLOTS * sizeof(xa_stack_id);
  struct xa_stacks *stacks = xa_map(fixed);
  if (!stacks) return NULL;
  size_t entry_bytes = entry_count * sizeof(struct entry);
  stacks->bucket_count = bucket_count;
  xa_pool_init(&stacks->entries, sizeof(struct entry), entry_bytes);
  xa_pool_init(&stacks->chunks, sizeof(struct chunk),
               most_bytes - XA_MIN(most_bytes, fixed + entry_bytes));
  return stacks;
}

static struct entry *entry_of(const struct xa_stacks *stacks, xa_stack_id id) {
  return xa_pool_item(&stacks->entries, id);
}

/* Relaxed: a key's links do not change while its entry is alive. */
static uint32_t follow(const xa_pool_link *link) {
  return atomic_load_explicit(link, memory_order_relaxed);
}

static size_t bytes_in_chunk(size_t word_count, size_t first_word) {
  return XA_MIN(word_count - first_word, CHUNK_WORDS) * sizeof(uint64_t);
}

static bool has_key(const struct xa_stacks *stacks, const struct entry *entry,
                    const uint64_t *words, size_t word_count) {
  if (entry->word_count != word_count || entry->generation != stacks->generation) return false;
  const xa_pool_link *link = &entry->first_chunk;
  for (size_t i = 0; i < word_count; i += CHUNK_WORDS) {
    const struct chunk *chunk = xa_pool_item(&stacks->chunks, follow(link));
    if (memcmp(chunk->words, words + i, bytes_in_chunk(word_count, i)) != 0) return false;
    link = &chunk->next;
  }
  return true;
}

static bool hold_if_alive(struct entry *entry) {
  uint32_t references = atomic_load(&entry->references);
  while (references != 0) {
    if (atomic_compare_exchange_weak(&entry->references, &references, references + 1)) return true;
  }
  return false;
}

static size_t first_slot(const struct xa_stacks *stacks, uint32_t hash) {
  return (size_t)((uint64_t)hash * stacks->bucket_count >> 32) * BUCKET_SLOTS;
}

static xa_stack_id find(struct xa_stacks *stacks, uint32_t hash, const uint64_t *words,
                        size_t word_count) {
  size_t first = first_slot(stacks, hash);
  for (size_t slot = first; slot < first + BUCKET_SLOTS; slot++) {
    xa_stack_id id = atomic_load(&stacks->index[slot]);
    if (!id) continue;
    struct entry *entry = entry_of(stacks, id);
    if (atomic_load(&entry->hash) != hash || !hold_if_alive(entry)) continue;
    if (has_key(stacks, entry, words, word_count)) return id;
    xa_stacks_release(stacks, id);
  }
  return 0;
}

static void discard(struct xa_stacks *stacks, xa_stack_id id) {
  for (uint32_t next = follow(&entry_of(stacks, id)->first_chunk); next != 0;) {
    uint32_t chunk = next;
    next = follow(xa_pool_item(&stacks->chunks, chunk));
    xa_pool_give_back(&stacks->chunks, chunk);
  }
  xa_pool_give_back(&stacks->entries, id);
}

static bool store_key(struct xa_stacks *stacks, struct entry *entry, const uint64_t *words,
                      size_t word_count) {
  xa_pool_link *link = &entry->first_chunk;
  for (size_t i = 0; i < word_count; i += CHUNK_WORDS) {
    uint32_t id = xa_pool_take(&stacks->chunks);
    atomic_store_explicit(link, id, memory_order_relaxed);
    if (!id) return false;
    struct chunk *chunk = xa_pool_item(&stacks->chunks, id);
    memcpy(chunk->words, words + i, bytes_in_chunk(word_count, i));
    link = &chunk->next;
  }
  atomic_store_explicit(link, 0, memory_order_relaxed);
  entry->word_count = (uint32_t)word_count;
  return true;
}

static uint32_t add_to_index(struct xa_stacks *stacks, uint32_t hash, xa_stack_id id) {
  size_t first = first_slot(stacks, hash);
  for (size_t slot = first; slot < first + BUCKET_SLOTS; slot++) {
    xa_stack_id none = 0;
    if (atomic_compare_exchange_strong(&stacks->index[slot], &none, id)) return (uint32_t)slot + 1;
  }
  return 0;
}

static xa_stack_id create(struct xa_stacks *stacks, uint32_t hash, const uint64_t *words,
                          size_t word_count) {
  xa_stack_id id = xa_pool_take(&stacks->entries);
  if (!id) return 0;
  struct entry *entry = entry_of(stacks, id);
  if (!store_key(stacks, entry, words, word_count)) {
    discard(stacks, id);
    return 0;
  }
  entry->generation = stacks->generation;
  atomic_store(&entry->hash, hash);
  atomic_store(&entry->references, 2); /* The table's and the caller's. This publishes the key. */
  entry->slot = add_to_index(stacks, hash, id);
  return id;
}

xa_stack_id xa_stacks_hold(struct xa_stacks *stacks, const uint64_t *words, size_t word_count) {
  uint32_t hash = (uint32_t)xa_hash_bytes(stacks->generation, words, word_count * sizeof *words);
  xa_stack_id id = find(stacks, hash, words, word_count);
  if (!id) id = create(stacks, hash, words, word_count);
  if (!id) atomic_fetch_add(&stacks->refusals, 1);
  return id;
}

void xa_stacks_count(struct xa_stacks *stacks, xa_stack_id held, struct xa_stack_tally tally) {
  struct entry *entry = held == XA_STACK_OVERFLOW ? &stacks->overflow : entry_of(stacks, held);
  atomic_fetch_add(&entry->count, tally.count);
  atomic_fetch_add(&entry->amount, tally.amount);
}

void xa_stacks_release(struct xa_stacks *stacks, xa_stack_id held) {
  if (held != XA_STACK_OVERFLOW) atomic_fetch_sub(&entry_of(stacks, held)->references, 1);
}

size_t xa_stacks_read(const struct xa_stacks *stacks, xa_stack_id id,
                      uint64_t words[XA_STACK_MAX_WORDS]) {
  if (id == XA_STACK_OVERFLOW) return 0;
  const struct entry *entry = entry_of(stacks, id);
  const xa_pool_link *link = &entry->first_chunk;
  for (size_t i = 0; i < entry->word_count; i += CHUNK_WORDS) {
    const struct chunk *chunk = xa_pool_item(&stacks->chunks, follow(link));
    memcpy(words + i, chunk->words, bytes_in_chunk(entry->word_count, i));
    link = &chunk->next;
  }
  return entry->word_count;
}

/* A sample that races this may have its count in one drain and its amount in the next. */
static bool take_tally(struct entry *entry, struct xa_stack_tally *tally) {
  tally->count = atomic_exchange(&entry->count, 0);
  tally->amount = atomic_exchange(&entry->amount, 0);
  return tally->count != 0 || tally->amount != 0;
}

uint64_t xa_stacks_drain(struct xa_stacks *stacks, xa_stacks_visitor *visit, void *context) {
  uint64_t words[XA_STACK_MAX_WORDS] = {0};
  struct xa_stack_tally tally;
  if (take_tally(&stacks->overflow, &tally)) visit(context, words, 0, tally);

  xa_stack_id last = atomic_load(&stacks->entries.last_id);
  for (xa_stack_id id = 1; id <= last; id++) {
    struct entry *entry = entry_of(stacks, id);
    /* Retire it first, so that no count can arrive after the last look. */
    uint32_t references = 1;
    bool retired = atomic_compare_exchange_strong(&entry->references, &references, 0);
    if (references == 0) continue;
    if (take_tally(entry, &tally) && entry->generation == stacks->generation) {
      visit(context, words, xa_stacks_read(stacks, id, words), tally);
    }
    if (!retired) continue;
    if (entry->slot) atomic_store(&stacks->index[entry->slot - 1], 0);
    discard(stacks, id);
  }
  return atomic_exchange(&stacks->refusals, 0);
}

void xa_stacks_forget_counts(struct xa_stacks *stacks) {
  stacks->generation++;
  atomic_store(&stacks->overflow.count, 0);
  atomic_store(&stacks->overflow.amount, 0);
  atomic_store(&stacks->refusals, 0);
}
