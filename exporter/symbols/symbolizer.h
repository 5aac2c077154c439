/* Names a profile's locations, one module at a time. Taking addresses in sorted batches means that
 * no symbol table is ever held in memory, each compilation unit is parsed once, and no file stays
 * open between calls. Only the answers are kept. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/elf/loaded.h"
#include "exporter/profile/profile.h"
#include "exporter/symbols/cache.h"

/* Set `debug_root` and zero the rest. One thread at a time, even across symbolizers. */
struct xa_symbolizer {
  const char *debug_root;
  struct xa_symbol_cache cache;
};

struct xa_place {
  uint64_t address;  /* At run time. */
  uint32_t location; /* Unnamed so far. */
  bool is_function;  /* A function's start, which stands for that function alone. */
};

struct xa_symbol_job {
  uint32_t module; /* Never reused for other code. */
  const struct xa_loaded *loaded;
  const struct xa_place *places; /* Sorted by address. */
  size_t place_count;

  /* On the monotonic clock. Later addresses get a symbol now, and their lines another time. */
  int64_t dwarf_deadline_ns;

  struct xa_profile *profile;
  uint32_t mapping; /* Given to the locations. Its `has_*` flags are set. */
};

/* Returns how many places lack a name because the file is gone or memory ran out. */
size_t xa_symbolize(struct xa_symbolizer *symbolizer, const struct xa_symbol_job *job);
