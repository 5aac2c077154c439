#include "analysis/core/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *xa_keep_text(struct xa_analysis *analysis, const char *text) {
  void *row = xa_rows_get(&analysis->texts, &analysis->arena, xa_text_key(text), 0);
  return row ? xa_row_key(row) : "";
}

const char *xa_keep_printf(struct xa_analysis *analysis, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) {
    analysis->arena.failed = true;
    return "";
  }
  const char *kept = xa_keep_text(analysis, text);
  free(text);
  return kept;
}
