#include "tests/support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

struct kept {
  void *block;
  struct kept *next;
};

static struct kept *_Atomic all_kept;

void xt_sleep_ms(int milliseconds) {
  struct timespec left = xa_timespec(milliseconds * XA_MILLISECOND);
  while (nanosleep(&left, &left) != 0) continue;
}

void *xt_keep(void *block) {
  struct kept *kept = malloc(sizeof *kept);
  if (!block || !kept) abort();
  kept->block = block;
  kept->next = atomic_exchange(&all_kept, kept);
  return block;
}

void *xt_alloc(size_t size) {
  return xt_keep(calloc(1, XA_MAX(size, 1)));
}

char *xt_format(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) abort();
  va_end(arguments);
  return xt_keep(text);
}

size_t xt_count(const char *text, const char *part) {
  cr_assert(text && *part, "nothing to search, or to search for");
  size_t count = 0;
  for (const char *at = text; (at = strstr(at, part)); at += strlen(part)) count++;
  return count;
}

const char *xt_temp_dir(void) {
  const char *parent = getenv("TEST_TMPDIR");
  char *path = xt_format("%s/XXXXXX", parent ? parent : "/tmp");
  if (!mkdtemp(path)) cr_assert_fail("cannot make %s: %s", path, strerror(errno));
  return path;
}

char *xt_read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "re");
  if (!file) cr_assert_fail("cannot read %s: %s", path, strerror(errno));
  struct xa_buffer contents = {0};
  char chunk[16384];
  while (!feof(file) && !ferror(file)) {
    xa_buffer_append(&contents, chunk, fread(chunk, 1, sizeof chunk, file));
  }
  bool failed = ferror(file) || contents.failed;
  fclose(file);
  char *data = contents.data ? xt_keep(contents.data) : xt_alloc(1);
  if (failed) cr_assert_fail("cannot read all of %s", path);
  if (size) *size = contents.size;
  return data;
}

const char *xt_temp_file(const char *name, const char *text) {
  const char *path = xt_format("%s/%s", xt_temp_dir(), name);
  FILE *file = fopen(path, "we");
  if (!file) cr_assert_fail("cannot make %s: %s", path, strerror(errno));
  bool written = fputs(text, file) >= 0;
  if (fclose(file) != 0 || !written) cr_assert_fail("cannot write %s", path);
  return path;
}

const char *xt_socket_path(void) {
  int folder = open(xt_temp_dir(), O_PATH | O_CLOEXEC); /* Stays open: the path goes through it. */
  cr_assert(folder >= 0);
  return xt_format("/proc/%d/fd/%d/socket", getpid(), folder);
}
