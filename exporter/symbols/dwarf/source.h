/* What debug information says of one function at an address. */
#pragma once

#include <stdint.h>

/* Deeper inlining loses its innermost functions. */
#define XA_MOST_INLINED 64

/* Unknown text is NULL, and an unknown line 0. */
struct xa_source_frame {
  const char *symbol; /* Mangled, where the language mangles. */
  const char *folder; /* What `file` is relative to, unless it is absolute. */
  const char *file;
  int64_t line, start_line;
};
