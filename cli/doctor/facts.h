/* What an ELF file shows about how well it can be profiled. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct xa_binary_facts {
  bool is_static, is_library;
  bool has_shared_agent, has_static_agent, has_stock_runtime;
  bool has_gcc_hooks; /* From -finstrument-functions. */
  bool has_symbols, has_lines, has_debug_file, has_build_id, has_unwind_tables;

  size_t instrumented_count; /* Functions with sleds. */
  size_t unknown_sled_count;

  /* Functions without sleds; known only with symbols. Small means under the compiler's default
   * threshold, as far as bytes can tell. */
  size_t plain_count, small_plain_count;
};

/* 0, or an error for xa_elf_error_text(). */
int xa_read_binary_facts(const char *path, struct xa_binary_facts *facts);
