#include "sidecar/intake/multipart.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_BOUNDARY = 70, LONGEST_PART_HEADERS = 4096 };

struct span {
  const char *at, *end;
};

static size_t length_of(struct span span) {
  return (size_t)(span.end - span.at);
}

/* Steps over `word`, in any letter case, if the span starts with it. */
static bool skip(struct span *span, const char *word) {
  size_t length = strlen(word);
  if (length_of(*span) < length || strncasecmp(span->at, word, length) != 0) return false;
  span->at += length;
  return true;
}

static void skip_blanks(struct span *span) {
  while (skip(span, " ") || skip(span, "\t")) continue;
}

/* Moves what comes before `separator` to `before`, and steps over both. */
static bool cut(struct span *span, const char *separator, struct span *before) {
  const char *found = memmem(span->at, length_of(*span), separator, strlen(separator));
  if (!found) return false;
  *before = (struct span){span->at, found};
  span->at = found + strlen(separator);
  return true;
}

static bool copy_plain(struct span value, char *out, size_t longest) {
  if (length_of(value) > longest) return false;
  for (; value.at < value.end; value.at++) {
    if (*value.at < ' ' || *value.at > '~' || *value.at == '"' || *value.at == '\\') return false;
    *out++ = *value.at;
  }
  *out = '\0';
  return true;
}

/* Finds `; key=value` or `; key="value"`, and leaves `out` alone if it is not there. False if the
 * header is malformed. `key` includes the equals sign. */
static bool read_parameter(struct span header, const char *key, char *out, size_t longest) {
  struct span value;
  while (cut(&header, ";", &value)) {
    skip_blanks(&header);
    bool wanted = skip(&header, key);
    if (!wanted && !cut(&header, "=", &value)) break;
    if (skip(&header, "\"")) {
      if (!cut(&header, "\"", &value)) return false;
    } else {
      value = (struct span){header.at, header.at};
      while (value.end < header.end && *value.end != ';' && *value.end != ' ') value.end++;
    }
    if (wanted) return copy_plain(value, out, longest);
  }
  return true;
}

static bool read_part(struct xa_part *part, struct span text, struct xa_fault *fault) {
  *part = (struct xa_part){0};
  struct span headers = {text.at, text.at + XA_MIN(length_of(text), LONGEST_PART_HEADERS)};
  for (struct span line;;) {
    if (!cut(&headers, "\r\n", &line)) {
      return xa_fail(fault, XA_BAD_REQUEST, "a part's headers do not end within %d bytes",
                     LONGEST_PART_HEADERS);
    }
    if (length_of(line) == 0) break;
    if (skip(&line, "Content-Disposition:") &&
        !(read_parameter(line, "name=", part->name, XA_LONGEST_PART_NAME) &&
          read_parameter(line, "filename=", part->filename, XA_LONGEST_PART_NAME))) {
      return xa_fail(fault, XA_BAD_REQUEST, "a part's name must be at most %d plain characters",
                     XA_LONGEST_PART_NAME);
    }
  }
  part->content = headers.at;
  part->size = (size_t)(text.end - headers.at);
  return part->name[0] || xa_fail(fault, XA_BAD_REQUEST, "a part has no name");
}

static bool read_boundary(const char *content_type, char *boundary, struct xa_fault *fault) {
  struct span header = {content_type, content_type + strlen(content_type)};
  if (!skip(&header, "multipart/form-data")) {
    return xa_fail(fault, XA_WRONG_MEDIA_TYPE, "expected multipart/form-data, not '%.100s'",
                   content_type);
  }
  return (read_parameter(header, "boundary=", boundary, LONGEST_BOUNDARY) && boundary[0]) ||
         xa_fail(fault, XA_BAD_REQUEST, "Content-Type needs a boundary of 1 to %d characters",
                 LONGEST_BOUNDARY);
}

bool xa_form_parse(struct xa_form *form, const char *content_type, const char *body, size_t size,
                   struct xa_fault *fault) {
  form->count = 0;
  char delimiter[4 + LONGEST_BOUNDARY + 1] = "\r\n--";
  if (!read_boundary(content_type ? content_type : "", delimiter + 4, fault)) return false;
  if (size == 0) return xa_fail(fault, XA_BAD_REQUEST, "the body is empty");

  struct span rest = {body, body + size};
  struct span text;
  if (!skip(&rest, delimiter + 2) && !cut(&rest, delimiter, &text)) {
    return xa_fail(fault, XA_BAD_REQUEST, "the body does not hold the boundary");
  }
  while (!skip(&rest, "--")) {
    skip_blanks(&rest);
    if (!skip(&rest, "\r\n") || !cut(&rest, delimiter, &text)) {
      return xa_fail(fault, XA_BAD_REQUEST, "the body ends before its closing boundary");
    }
    if (form->count == XA_MOST_PARTS) {
      return xa_fail(fault, XA_TOO_LARGE, "an upload may have at most %d parts", XA_MOST_PARTS);
    }
    if (!read_part(&form->parts[form->count++], text, fault)) return false;
  }
  return true;
}
