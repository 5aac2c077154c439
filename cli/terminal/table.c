#include "cli/terminal/table.h"

#include <string.h>

struct layout {
  size_t column_count;
  size_t widths[XA_TABLE_MAX_COLUMNS]; /* 0 for a column that is left out. */
  bool to_left[XA_TABLE_MAX_COLUMNS];
};

void xa_table_add(struct xa_table *table, const char *text) {
  xa_escape(&table->cells, text);
  if (xa_buffer_append(&table->cells, "", 1)) table->cell_count++;
}

static void print_row(FILE *stream, enum xa_style style, const struct layout *layout,
                      const char *const *cells) {
  size_t owed = 0; /* Spaces wait for the next text, so that no line ends with any. */
  for (size_t i = 0; i < layout->column_count; i++) {
    if (layout->widths[i] == 0) continue;
    size_t padding = layout->widths[i] - xa_text_width(cells[i]);
    if (!layout->to_left[i]) owed += padding;
    if (*cells[i]) {
      xa_print(stream, style, "%*s%s", (int)owed, "", cells[i]);
      owed = 0;
    }
    owed += 2 + (layout->to_left[i] ? padding : 0);
  }
  fputc('\n', stream);
}

void xa_table_print(struct xa_table *table, FILE *stream) {
  struct layout layout = {0};
  while (table->headings[layout.column_count]) layout.column_count++;
  if (layout.column_count == 0) return;
  const char *cell = table->cells.data;
  for (size_t i = 0; i < table->cell_count; i++, cell += strlen(cell) + 1) {
    size_t *width = &layout.widths[i % layout.column_count];
    size_t cell_width = xa_text_width(cell);
    *width = XA_MAX(*width, cell_width);
  }
  const char *row[XA_TABLE_MAX_COLUMNS];
  for (size_t i = 0; i < layout.column_count; i++) {
    layout.to_left[i] = table->headings[i][0] == '<';
    row[i] = table->headings[i] + layout.to_left[i];
    if (layout.widths[i]) layout.widths[i] = XA_MAX(layout.widths[i], strlen(row[i]));
  }
  if (table->cell_count > 0) print_row(stream, XA_BOLD, &layout, row);
  cell = table->cells.data;
  for (size_t i = 0; i < table->cell_count; i++, cell += strlen(cell) + 1) {
    row[i % layout.column_count] = cell;
    if ((i + 1) % layout.column_count == 0) print_row(stream, XA_PLAIN, &layout, row);
  }
  xa_buffer_free(&table->cells);
  table->cell_count = 0;
}
