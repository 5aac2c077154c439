#include "settings/ini.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "settings/parse.h"

#define BYTE_ORDER_MARK "\ufeff"

enum { LARGEST_FILE = 1 << 20 };

const char *xa_read_text_file(const char *path, struct xa_buffer *text) {
  /* O_NONBLOCK: a FIFO without a writer must not hold up the host's start. */
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return strerror(errno);
  char block[1024];
  ssize_t size;
  do {
    size = TEMP_FAILURE_RETRY(read(file, block, sizeof block));
  } while (size >= 0 && xa_buffer_append(text, block, (size_t)size) && size > 0 &&
           text->size <= LARGEST_FILE);
  int error = errno;
  close(file);
  if (size < 0 || text->failed) return strerror(text->failed ? ENOMEM : error);
  if (text->size > LARGEST_FILE) return "it is larger than 1 MiB";
  if (text->size && memchr(text->data, '\0', text->size)) return "it is not text; save it as UTF-8";
  return NULL;
}

static char *cut_line(struct xa_ini_reader *reader) {
  char *line = reader->next;
  char *end = line + strcspn(line, "\r\n");
  reader->next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
  reader->line++;
  *end = '\0';
  if (xa_starts_with_word(line, BYTE_ORDER_MARK)) line += strlen(BYTE_ORDER_MARK);
  return xa_trim(line);
}

/* A comment follows a space or the closing quote, so `#` and `;` may stand inside a value. */
static void cut_comment(char *value) {
  char *start = value + strspn(value, " \t");
  char *closing = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
  for (char *next = closing ? closing + 1 : value; *next; next++) {
    if (*next != '#' && *next != ';') continue;
    if (next > value && (next - 1 == closing || next[-1] == ' ' || next[-1] == '\t')) {
      *next = '\0';
      return;
    }
  }
}

bool xa_ini_next(struct xa_ini_reader *reader, struct xa_ini_entry *entry) {
  while (reader->next && *reader->next) {
    char *line = cut_line(reader);
    if (!*line || *line == '#' || *line == ';') continue;
    char *bracket = *line == '[' ? strchr(line, ']') : NULL;
    if (bracket) {
      *bracket = '\0';
      reader->section = xa_unquote(line + 1);
      continue;
    }
    *entry = (struct xa_ini_entry){.line = reader->line,
                                   .section = reader->section ? reader->section : ""};
    if (xa_starts_with_word(line, "export ")) line += strlen("export ");
    char *separator = strpbrk(line, "=:");
    if (separator && separator > line) {
      *separator = '\0';
      cut_comment(separator + 1);
      entry->key = xa_unquote(line);
      entry->value = xa_trim(separator + 1);
    }
    return true;
  }
  return false;
}
