#include "exporter/upload/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "exporter/backends/utc.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static const char *comment(const struct xa_profile *profile, const char *key) {
  const char *value = xa_profile_find_comment(profile, key);
  return value ? value : "0";
}

/* Containers that share a volume have equal process ids, so the runtime id is there too. */
static void name_file(const char *service, const struct xa_profile *profile, char name[NAME_MAX]) {
  char start[XA_UTC_SIZE];
  xa_format_utc(profile->time_ns, start);
  (void)snprintf(name, NAME_MAX, "%.4s%.2s%.5s%.2s%.9sZ-%.64s-%.10s-%.8s-%.20s.pb.gz", start,
                 start + 5, start + 8, start + 14, start + 17, service,
                 comment(profile, XA_KEY_PROCESS_ID), comment(profile, XA_KEY_RUNTIME_ID),
                 comment(profile, XA_KEY_PROFILE_SEQ));
  for (char *next = name; *next; next++) {
    if (!strchr(PLAIN_LETTERS, *next)) *next = '_';
  }
}

/* Makes each folder on the way to the file. */
static int make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    int result = mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -errno;
    *slash = '/';
    if (result) return result;
  }
  return 0;
}

static int create(char *path) {
  int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  int file = open(path, flags, 0666);
  if (file < 0 && errno == ENOENT) {
    int result = make_folders(path);
    if (result) return result;
    file = open(path, flags, 0666);
  }
  return file < 0 ? -errno : file;
}

static int write_and_close(int file, const struct xa_buffer *bytes) {
  int result = 0;
  for (size_t done = 0; done < bytes->size && !result;) {
    ssize_t size = TEMP_FAILURE_RETRY(write(file, bytes->data + done, bytes->size - done));
    if (size < 0) result = -errno;
    done += (size_t)size;
  }
  return close(file) == 0 || result ? result : -errno;
}

static int publish(char *temporary, const char *path, const struct xa_buffer *bytes) {
  int file = create(temporary);
  if (file < 0) return file;
  int result = write_and_close(file, bytes);
  if (!result && rename(temporary, path) != 0) result = -errno;
  if (result) unlink(temporary);
  return result;
}

int xa_write_profile_file(const char *folder, const char *service,
                          const struct xa_profile *profile) {
  char name[NAME_MAX];
  name_file(service, profile, name);
  struct xa_buffer path = {0};
  struct xa_buffer temporary = {0};
  struct xa_buffer bytes = {0};
  int result = -ENOMEM;
  if (xa_buffer_printf(&path, "%s/%s", folder, name) &&
      xa_buffer_printf(&temporary, "%s/.%s.tmp", folder, name) &&
      xa_pprof_encode(profile, &bytes)) {
    result = publish(temporary.data, path.data, &bytes);
  }
  if (!result) xa_log(XA_LOG_DEBUG, "wrote %s", path.data);
  xa_buffer_free(&path);
  xa_buffer_free(&temporary);
  xa_buffer_free(&bytes);
  return result;
}
