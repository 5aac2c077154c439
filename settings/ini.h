/* Reads INI text. libinih would cut lines at 200 bytes unless we changed its global options, which
 * a host that uses it shares with us. */
#pragma once

#include "base/buffer.h"

struct xa_ini_entry {
  int line;
  const char *section; /* "" before the first. */
  const char *key;     /* NULL if the line makes no sense. */
  char *value;         /* Without its comment, but with its quotes. */
};

/* Start from {.next = text}. The text is cut up in place. */
struct xa_ini_reader {
  char *next;
  const char *section;
  int line;
};

/* NULL, or why the file could not be read. */
const char *xa_read_text_file(const char *path, struct xa_buffer *text);

/* False at the end. */
bool xa_ini_next(struct xa_ini_reader *reader, struct xa_ini_entry *entry);
