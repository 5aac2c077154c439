#include "cli/terminal/terminal.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { PROSE_WIDTH = 100, DEFAULT_TERMINAL_WIDTH = 80 };

static const char *const style_codes[] = {
    [XA_BOLD] = "1", [XA_DIM] = "2", [XA_RED] = "1;31", [XA_YELLOW] = "33", [XA_GREEN] = "32",
};

/* Profiles are UTF-8 whatever the user's locale. Returns the locale to go back to. */
static locale_t use_utf8(void) {
  static locale_t utf8;
  if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  return uselocale(utf8);
}

static bool reorders_text(wchar_t character) {
  return (character >= 0x202a && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

/* The bytes of the first character and its columns; 0 if it is not fit to print. */
static size_t printable_length(const char *text, size_t *columns) {
  wchar_t character;
  size_t length = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0});
  if (length > 4 || wcwidth(character) < 0 || reorders_text(character)) return 0;
  *columns += (size_t)wcwidth(character);
  return length;
}

void xa_escape(struct xa_buffer *out, const char *text) {
  locale_t previous = use_utf8();
  xa_buffer_append(out, "", 0);
  for (size_t columns = 0; *text;) {
    size_t length = printable_length(text, &columns);
    if (length > 0) {
      xa_buffer_append(out, text, length);
      text += length;
    } else {
      xa_buffer_printf(out, "\\x%02x", (unsigned char)*text++);
    }
  }
  uselocale(previous);
}

size_t xa_text_width(const char *text) {
  locale_t previous = use_utf8();
  size_t columns = 0;
  while (*text) {
    size_t length = printable_length(text, &columns);
    text += XA_MAX(length, 1);
  }
  uselocale(previous);
  return columns;
}

size_t xa_terminal_width(FILE *stream) {
  struct winsize size;
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col ? size.ws_col : DEFAULT_TERMINAL_WIDTH;
}

static bool wants_colour(FILE *stream) {
  const char *refusal = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
         isatty(fileno(stream));
}

static void print_escaped(FILE *stream, enum xa_style style, const char *text) {
  struct xa_buffer safe = {0};
  xa_escape(&safe, text);
  if (safe.size > 0 && style != XA_PLAIN && wants_colour(stream)) {
    fprintf(stream, "\033[%sm%s\033[0m", style_codes[style], safe.data);
  } else if (safe.size > 0) {
    fputs(safe.data, stream);
  }
  xa_buffer_free(&safe);
}

XA_PRINTF(3, 0)
static void print_formatted(FILE *stream, enum xa_style style, const char *format,
                            va_list arguments) {
  for (; *format == '\n'; format++) fputc('\n', stream);
  size_t newlines = 0;
  for (size_t end = strlen(format); end > 0 && format[end - 1] == '\n'; end--) newlines++;
  char *text;
  int length = vasprintf(&text, format, arguments);
  if (length < 0) return;
  text[(size_t)length - newlines] = '\0';
  print_escaped(stream, style, text);
  free(text);
  while (newlines-- > 0) fputc('\n', stream);
}

void xa_print(FILE *stream, enum xa_style style, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_formatted(stream, style, format, arguments);
  va_end(arguments);
}

void xa_complain(const char *format, ...) {
  fflush(stdout); /* Keeps the order when both go to one place. */
  fputs("xray-agent: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  print_formatted(stderr, XA_PLAIN, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
}

void xa_print_wrapped(FILE *stream, size_t start, size_t indent, const char *text) {
  size_t terminal = xa_terminal_width(stream);
  size_t width = terminal ? XA_MIN(terminal, (size_t)PROSE_WIDTH) : PROSE_WIDTH;
  struct xa_buffer safe = {0};
  xa_escape(&safe, text);
  size_t column = start;
  bool first = true;
  for (char *rest = safe.data, *word; (word = strsep(&rest, " ")); first = false) {
    size_t word_width = xa_text_width(word);
    if (!first && column + 1 + word_width > width) {
      fprintf(stream, "\n%*s", (int)indent, "");
      column = indent;
    } else if (!first) {
      fputc(' ', stream);
      column++;
    }
    fputs(word, stream);
    column += word_width;
  }
  fputc('\n', stream);
  xa_buffer_free(&safe);
}
