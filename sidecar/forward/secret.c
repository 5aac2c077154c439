#include "sidecar/forward/secret.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "settings/parse.h"

enum { LONGEST_SECRET = 8192 };

static bool read_file(const char *path, char *text, struct xa_fault *fault) {
  FILE *file = fopen(path, "re");
  size_t size = file ? fread(text, 1, LONGEST_SECRET + 1, file) : 0;
  bool ok = (file && !ferror(file)) ||
            xa_fail(fault, XA_BAD_REQUEST, "cannot read %s: %s", path, strerror(errno));
  if (file) fclose(file);
  text[size] = '\0';
  return ok;
}

bool xa_secret_read(struct xa_secret *secret, struct xa_fault *fault) {
  char text[LONGEST_SECRET + 2];
  if (!secret->file) {
    const char *value = getenv(secret->variable);
    snprintf(text, sizeof text, "%s", value ? value : "");
  } else if (!read_file(secret->file, text, fault)) {
    return false;
  }
  bool too_long = strlen(text) > LONGEST_SECRET;
  const char *line = xa_trim(text);
  if (!*line || too_long || strpbrk(line, "\r\n")) {
    return xa_fail(fault, XA_BAD_REQUEST, "%s must hold a secret: one line of up to %d bytes",
                   secret->file ? secret->file : secret->variable, LONGEST_SECRET);
  }
  struct xa_buffer value = {0};
  if (!xa_buffer_append(&value, line, strlen(line))) return xa_fail_for_memory(fault);
  xa_buffer_free(&secret->value);
  secret->value = value;
  return true;
}
