/* Keys, values and sets are interned in tables that only grow, each entry by one compare-and-swap,
 * so no thread waits for another and fork finds nothing half done. A set is one 64-bit word: a byte
 * for each key, which holds the code of its value. */
#include "agent/labels/labels.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "exporter/profile/names.h"

/* A value's code is its slot plus one. */
enum { ABSENT = 0, VALUE_SLOTS = 254, OTHER = 255 };

/* Half-folded sets may go past the limit, and the 256 wholly folded ones always fit. */
enum { MAX_HALF_FOLDED_SETS = XA_LABELS_MAX_SETS + 256, SET_SLOTS = 2048 };

enum { TEXT_SIZE = 128 * 1024 };

typedef _Atomic(const char *) text_slot;

struct key {
  text_slot name;
  text_slot values[VALUE_SLOTS];
  _Atomic uint32_t value_count;
};

struct tables {
  struct key keys[XA_LABELS_MAX_KEYS];
  _Atomic uint64_t sets[SET_SLOTS];
  _Atomic uint32_t set_count;
  _Atomic size_t text_used;
  char text[TEXT_SIZE];
};

XA_THREAD_LOCAL struct xa_thread_context xa_thread_context;

static _Atomic(struct tables *) the_tables;
static _Atomic uint32_t losses;

static struct tables *map_tables(void) {
  struct tables *tables = atomic_load(&the_tables);
  if (XA_LIKELY(tables)) return tables;
  struct tables *fresh = xa_map(sizeof *fresh);
  if (!fresh || atomic_compare_exchange_strong(&the_tables, &tables, fresh)) return fresh;
  xa_unmap(fresh, sizeof *fresh);
  return tables;
}

static bool is_valid_key(const char *key) {
  static const char *const reserved[] = {
      XA_LABEL_THREAD_NAME,   XA_LABEL_THREAD_ID, XA_LABEL_MODE,    XA_LABEL_LATENCY,
      XA_LABEL_END_TIMESTAMP, XA_LABEL_AGE,       XA_LABEL_SPAN_ID, XA_LABEL_ROOT_SPAN_ID,
  };
  if (!key || !*key || strlen(key) > XA_LABELS_LONGEST_KEY) return false;
  for (size_t i = 0; i < XA_LENGTH(reserved); i++) {
    if (key[0] == reserved[i][0] && strcmp(key, reserved[i]) == 0) return false;
  }
  return true;
}

/* Not strncmp: a host's ThreadSanitizer would see that read, and not the atomic that orders it. */
static bool holds(text_slot *slot, const char *text, size_t size) {
  const char *held = atomic_load(slot);
  if (!held) return false;
  size_t same = 0;
  while (same < size && held[same] == text[same]) same++;
  return same == size && held[size] == '\0';
}

/* True if this call filled the slot. Afterwards it is empty only if the text had no room. */
static bool fill(struct tables *tables, text_slot *slot, const char *text, size_t size) {
  size_t used = atomic_load(&tables->text_used);
  do {
    if (size >= TEXT_SIZE - used) return false;
  } while (!atomic_compare_exchange_weak(&tables->text_used, &used, used + size + 1));
  const char *empty = NULL;
  return atomic_compare_exchange_strong(slot, &empty, memcpy(tables->text + used, text, size));
}

static int find_key(struct tables *tables, const char *name, bool may_add) {
  size_t size = strlen(name);
  for (int i = 0; i < XA_LABELS_MAX_KEYS; i++) {
    text_slot *slot = &tables->keys[i].name;
    if (may_add && !atomic_load(slot)) fill(tables, slot, name, size);
    if (holds(slot, name, size)) return i;
  }
  return -1;
}

static uint8_t value_code(struct tables *tables, struct key *key, const char *value) {
  size_t size = strnlen(value, XA_LABELS_LONGEST_VALUE);
  size_t at = (uint32_t)xa_hash_bytes(0, value, size) % VALUE_SLOTS;
  for (size_t tries = 0; tries < VALUE_SLOTS; tries++, at = (at + 1) % VALUE_SLOTS) {
    text_slot *slot = &key->values[at];
    if (!atomic_load(slot) && atomic_load(&key->value_count) < XA_LABELS_MAX_VALUES &&
        fill(tables, slot, value, size)) {
      atomic_fetch_add(&key->value_count, 1);
    }
    if (!atomic_load(slot)) break;
    if (holds(slot, value, size)) return (uint8_t)(at + 1);
  }
  return OTHER;
}

/* False if the set is new and there are `limit` already. */
static bool intern_set(struct tables *tables, uint64_t codes, uint32_t limit, xa_label_set *set) {
  if (codes == 0) {
    *set = 0;
    return true;
  }
  size_t at = xa_hash_mix(0, codes) % SET_SLOTS;
  for (size_t tries = 0; tries < SET_SLOTS; tries++, at = (at + 1) % SET_SLOTS) {
    uint64_t held = atomic_load(&tables->sets[at]);
    if (held == 0) {
      if (atomic_load(&tables->set_count) >= limit) return false;
      if (atomic_compare_exchange_strong(&tables->sets[at], &held, codes)) {
        atomic_fetch_add(&tables->set_count, 1);
        held = codes;
      }
    }
    if (held == codes) {
      *set = (xa_label_set)(at + 1);
      return true;
    }
  }
  return false;
}

static uint64_t codes_of(struct tables *tables, xa_label_set set) {
  return set == 0 || set > SET_SLOTS ? 0 : atomic_load(&tables->sets[set - 1]);
}

static uint8_t code_at(uint64_t codes, int key) {
  return (uint8_t)(codes >> (8 * key));
}

static uint64_t with_code(uint64_t codes, int key, uint8_t code) {
  return (codes & ~(UINT64_C(0xff) << (8 * key))) | (uint64_t)code << (8 * key);
}

static uint64_t folded(uint64_t codes, int key) {
  return code_at(codes, key) == ABSENT ? codes : with_code(codes, key, OTHER);
}

/* Gives up the value that just changed, and if that is not enough, all values. */
static void intern_folded(struct tables *tables, uint64_t codes, int changed, xa_label_set *set) {
  if (intern_set(tables, folded(codes, changed), MAX_HALF_FOLDED_SETS, set)) return;
  for (int key = 0; key < XA_LABELS_MAX_KEYS; key++) codes = folded(codes, key);
  intern_set(tables, codes, SET_SLOTS, set);
}

int xa_labels_change(xa_label_set *set, const char *key, const char *value) {
  if (!is_valid_key(key)) return -EINVAL;
  bool adding = value && *value;
  struct tables *tables = map_tables();
  int index = tables ? find_key(tables, key, adding) : -1;
  if (index < 0) {
    if (adding) atomic_fetch_add(&losses, 1);
    return adding ? -ENOSPC : 0;
  }
  uint8_t code = adding ? value_code(tables, &tables->keys[index], value) : ABSENT;
  uint64_t codes = with_code(codes_of(tables, *set), index, code);
  bool fits = intern_set(tables, codes, XA_LABELS_MAX_SETS, set);
  if (!fits) intern_folded(tables, codes, index, set);
  if (!fits || code == OTHER) atomic_fetch_add(&losses, 1);
  return 0;
}

size_t xa_labels_read(xa_label_set set, struct xa_user_label labels[XA_LABELS_MAX_KEYS]) {
  struct tables *tables = atomic_load(&the_tables);
  uint64_t codes = tables ? codes_of(tables, set) : 0;
  size_t count = 0;
  for (int i = 0; i < XA_LABELS_MAX_KEYS; i++) {
    uint8_t code = code_at(codes, i);
    if (code == ABSENT) continue;
    struct key *key = &tables->keys[i];
    labels[count++] = (struct xa_user_label){
        .key = atomic_load(&key->name),
        .value = code == OTHER ? XA_LABELS_OTHER : atomic_load(&key->values[code - 1]),
    };
  }
  return count;
}

uint32_t xa_labels_take_losses(void) {
  return atomic_exchange(&losses, 0);
}
