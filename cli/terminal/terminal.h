/* All text for people leaves through here. Names in profiles come from strangers, so control
 * characters are shown as escapes and never reach the terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/macros.h"

enum xa_style { XA_PLAIN, XA_BOLD, XA_DIM, XA_RED, XA_YELLOW, XA_GREEN };

/* Prints in the style if `stream` is a terminal and NO_COLOR is unset. Newlines at the start and
 * the end of `format` are kept; any other control character is escaped. */
void xa_print(FILE *stream, enum xa_style style, const char *format, ...) XA_PRINTF(3, 4);

/* Prints `text` and a newline, wrapped at spaces. The cursor is at column `start`, and further
 * lines begin at column `indent`. */
void xa_print_wrapped(FILE *stream, size_t start, size_t indent, const char *text);

/* Prints "xray-agent: ..." and a newline on stderr. */
void xa_complain(const char *format, ...) XA_PRINTF(1, 2);

/* Appends `text`, with control characters and bytes that are not UTF-8 written as \xNN. */
void xa_escape(struct xa_buffer *out, const char *text);

/* The columns that escaped text takes. */
size_t xa_text_width(const char *text);

/* 0 if `stream` is not a terminal. */
size_t xa_terminal_width(FILE *stream);
