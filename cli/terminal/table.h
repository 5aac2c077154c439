/* Aligned columns. A column that is empty in every row is left out. */
#pragma once

#include "cli/terminal/terminal.h"

enum { XA_TABLE_MAX_COLUMNS = 12 };

/* Start from {.headings = {...}}. A heading that begins with '<' aligns its column to the left. */
struct xa_table {
  const char *headings[XA_TABLE_MAX_COLUMNS + 1];
  struct xa_buffer cells; /* Escaped, and each followed by a NUL. */
  size_t cell_count;
};

/* Adds the next cell, row by row. */
void xa_table_add(struct xa_table *table, const char *text);

/* Also frees the cells. */
void xa_table_print(struct xa_table *table, FILE *stream);
