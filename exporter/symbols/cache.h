/* The names of the addresses seen so far, so that a settled program's files are not read again.
 * They are held as a profile without samples, which already interns strings and functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/profile/pool.h"
#include "exporter/profile/profile.h"
#include "exporter/symbols/dwarf/source.h"

/* Hashed as bytes, so it has no padding. */
struct xa_cache_key {
  uint64_t address;
  uint32_t module;
  uint32_t is_function;
};

struct xa_cache_entry {
  uint32_t location;    /* In `names`. */
  bool is_final;        /* Asking again would give no more. */
  bool has_all_symbols; /* So a missing name is not due to stripping. */
};

/* Start from {0}. */
struct xa_symbol_cache {
  struct xa_profile *names;
  struct xa_pool keys;
  struct xa_cache_entry *entries; /* By key id. */
  size_t entry_capacity;
  size_t text_size;
};

/* NULL if the address is not there. Valid until the cache is next written. */
const struct xa_cache_entry *xa_cache_find(const struct xa_symbol_cache *cache,
                                           struct xa_cache_key key);

/* Adds or replaces an entry, with `frames`, innermost first, in place of its `location`. Does
 * nothing if memory ran out. */
void xa_cache_put(struct xa_symbol_cache *cache, struct xa_cache_key key,
                  struct xa_cache_entry entry, const struct xa_source_frame *frames, size_t count);

/* An estimate, in bytes. */
size_t xa_cache_size(const struct xa_symbol_cache *cache);

/* Frees all; the cache can be used again. */
void xa_cache_clear(struct xa_symbol_cache *cache);
