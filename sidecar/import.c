#include "sidecar/import.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "sidecar/intake/intake.h"

static bool read_file(const char *path, struct xa_buffer *content, int64_t *written_ns,
                      struct xa_fault *fault) {
  FILE *file = fopen(path, "re");
  if (!file) return xa_fail(fault, XA_BAD_REQUEST, "%s", strerror(errno));
  struct stat status;
  if (fstat(fileno(file), &status) == 0) *written_ns = status.st_mtime * XA_SECOND;
  char block[32 * 1024];
  while (content->size <= XA_LARGEST_BODY && !content->failed && !feof(file) && !ferror(file)) {
    xa_buffer_append(content, block, fread(block, 1, sizeof block, file));
  }
  bool ok = !ferror(file) || xa_fail(fault, XA_BAD_REQUEST, "%s", strerror(errno));
  fclose(file);
  return ok && (!content->failed || xa_fail_for_memory(fault)) &&
         (content->size <= XA_LARGEST_BODY ||
          xa_fail(fault, XA_TOO_LARGE, "it has more than %d MiB", XA_LARGEST_BODY >> 20));
}

static bool import(struct xa_store *store, const char *path, const char *host,
                   struct xa_fault *fault) {
  struct xa_buffer content = {0};
  struct xa_intake intake = {0};
  int64_t written_ns = 0;
  bool repeated;
  bool ok = read_file(path, &content, &written_ns, fault) &&
            xa_intake_file(&intake, &content, written_ns, host, fault) &&
            xa_store_add(store, &intake.upload, &repeated, fault);
  xa_intake_free(&intake);
  xa_buffer_free(&content);
  return ok;
}

bool xa_import_file(struct xa_store *store, const char *path, struct xa_fault *fault) {
  return import(store, path, NULL, fault);
}

bool xa_inbox_check(const char *folder, struct xa_fault *fault) {
  char inside[PATH_MAX];
  snprintf(inside, sizeof inside, "%s/.", folder);
  mkdir(folder, 0777);
  return access(inside, R_OK | W_OK) == 0 ||
         xa_fail(fault, XA_SERVER_ERROR, "cannot use the inbox %s: %s", folder, strerror(errno));
}

/* The agent writes under a hidden name, then renames. A pipe would block the reader. */
static int is_finished_profile(const struct dirent *entry) {
  return (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN) &&
         fnmatch("*.pb.gz", entry->d_name, FNM_PERIOD) == 0;
}

/* False if the store cannot take anything now. */
static bool take(struct xa_services *services, const char *path) {
  struct xa_fault fault;
  struct utsname system; /* The writer shares this machine, or this pod. */
  if (import(services->store, path, uname(&system) == 0 ? system.nodename : NULL, &fault)) {
    atomic_fetch_add(&services->accepted, 1);
    if (unlink(path) != 0) XA_WARN_ONCE("cannot remove %s: %s", path, strerror(errno));
    return true;
  }
  if (fault.status >= XA_SERVER_ERROR) return false;
  atomic_fetch_add(&services->rejected, 1);
  char aside[PATH_MAX + sizeof ".rejected"];
  snprintf(aside, sizeof aside, "%s.rejected", path);
  if (rename(path, aside) == 0) xa_log(XA_LOG_WARN, "%s: %s", aside, fault.text);
  return true;
}

void xa_inbox_empty(struct xa_services *services, const char *folder, int64_t deadline_ns) {
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, is_finished_profile, alphasort);
  if (count < 0) XA_WARN_ONCE("cannot read the inbox %s: %s", folder, strerror(errno));
  bool going = true;
  for (int i = 0; i < count; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
    free(entries[i]);
    going = going && xa_monotonic_ns() < deadline_ns && take(services, path);
  }
  free((void *)entries);
}
