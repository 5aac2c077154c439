#include "exporter/pprof/decode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "exporter/pprof/gzip.h"
#include "exporter/pprof/parse.h"

enum { KIB = 1024, MIB = KIB * KIB, READ_SIZE = 32 * KIB };

static const char no_memory[] = "not enough memory to read it";

/* Files that people take for profiles. None of these can start a pprof message. */
static const struct {
  const char *magic, *reason;
} lookalikes[] = {
    {"\x28\xb5\x2f\xfd", "compressed with zstd: decompress it first"},
    {"\177ELF", "not a pprof profile: it is an ELF binary"},
    {"PERFILE2", "not a pprof profile: it is a perf recording"},
    {"{", "not a pprof profile: it looks like JSON"},
    {"<", "not a pprof profile: it looks like HTML"},
};

static struct xa_profile *refuse(struct xa_pprof_error *error, const char *reason) {
  snprintf(error->text, sizeof error->text, "%s", reason);
  return NULL;
}

static struct xa_profile *refuse_size(struct xa_pprof_error *error, size_t limit) {
  bool in_mib = limit % MIB == 0;
  snprintf(error->text, sizeof error->text, "too large: the limit is %zu %s uncompressed",
           in_mib ? limit / MIB : limit, in_mib ? "MiB" : "bytes");
  return NULL;
}

static struct xa_profile *decode_message(const void *bytes, size_t size,
                                         struct xa_pprof_error *error) {
  if (size == 0) return refuse(error, "empty, so not a pprof profile");
  for (size_t i = 0; i < XA_LENGTH(lookalikes); i++) {
    size_t length = strlen(lookalikes[i].magic);
    if (size >= length && memcmp(bytes, lookalikes[i].magic, length) == 0) {
      return refuse(error, lookalikes[i].reason);
    }
  }
  struct xa_profile *profile = xa_profile_new();
  const char *fault = profile ? xa_pprof_parse(bytes, size, profile) : no_memory;
  if (!fault) return profile;
  xa_profile_free(profile);
  return refuse(error, fault);
}

struct xa_profile *xa_pprof_decode_within(const void *bytes, size_t size, size_t limit,
                                          struct xa_pprof_error *error) {
  if (size > limit) return refuse_size(error, limit);
  if (!xa_is_gzip(bytes, size)) return decode_message(bytes, size, error);

  struct xa_buffer message = {0};
  struct xa_profile *profile = NULL;
  switch (xa_gunzip(bytes, size, limit, &message)) {
    case XA_GUNZIP_DONE:
      profile = decode_message(message.data, message.size, error);
      break;
    case XA_GUNZIP_TRUNCATED:
      refuse(error, "truncated: the gzip stream ends early");
      break;
    case XA_GUNZIP_CORRUPT:
      refuse(error, "corrupt gzip stream");
      break;
    case XA_GUNZIP_TOO_LARGE:
      refuse_size(error, limit);
      break;
    case XA_GUNZIP_NO_MEMORY:
      refuse(error, no_memory);
      break;
  }
  xa_buffer_free(&message);
  return profile;
}

struct xa_profile *xa_pprof_decode(const void *bytes, size_t size, struct xa_pprof_error *error) {
  return xa_pprof_decode_within(bytes, size, XA_PPROF_SIZE_LIMIT, error);
}

/* Returns 0 or an errno. Pipes and devices have no size, so the limit is checked on the way too. */
static int read_all(int file, struct xa_buffer *contents) {
  struct stat status;
  if (fstat(file, &status) == 0 && status.st_size > (off_t)XA_PPROF_SIZE_LIMIT) return EFBIG;
  for (;;) {
    char block[READ_SIZE];
    ssize_t size = read(file, block, sizeof block);
    if (size == 0) return 0;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return errno;
    if (contents->size + (size_t)size > XA_PPROF_SIZE_LIMIT) return EFBIG;
    if (!xa_buffer_append(contents, block, (size_t)size)) return ENOMEM;
  }
}

struct xa_profile *xa_pprof_read_file(const char *path, struct xa_pprof_error *error) {
  struct xa_buffer contents = {0};
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  int failure = file < 0 ? errno : read_all(file, &contents);
  if (file >= 0) close(file);

  struct xa_profile *profile = NULL;
  if (failure == 0) {
    profile = xa_pprof_decode(contents.data, contents.size, error);
  } else if (failure == EFBIG) {
    refuse_size(error, XA_PPROF_SIZE_LIMIT);
  } else {
    char text[sizeof error->text];
    refuse(error, strerror_r(failure, text, sizeof text));
  }
  xa_buffer_free(&contents);
  return profile;
}
