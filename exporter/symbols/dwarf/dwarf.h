/* Finds files, lines and inlined functions for many addresses in one pass over a file's DWARF. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/elf/elf.h"
#include "exporter/symbols/dwarf/source.h"
#include "exporter/symbols/match.h"

struct xa_dwarf_query {
  const struct xa_elf *elf;
  const char *path; /* The module's, for messages. */
  const char *debug_root;
  bool is_library;          /* Only the executable's lines are worth any cost. */
  struct xa_match *matches; /* Sorted by address. */
  size_t match_count;
  int64_t deadline_ns; /* Checked between compilation units. */

  /* Called at most once for each match, which is then `is_described`. The frames are innermost
   * first, and last for the call. The outermost may lack a symbol. */
  void (*describe)(void *context, const struct xa_match *match, struct xa_source_frame *frames,
                   size_t count);
  void *context;
};

/* False if time or memory ran out, so that a later try may find more.
 * Context: one thread at a time, outside the fork gate. */
bool xa_dwarf_search(const struct xa_dwarf_query *query);
