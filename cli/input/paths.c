#include "cli/input/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

static bool has_profile_name(const char *name) {
  static const char *const patterns[] = {"*.pb",       "*.pb.gz", "*.pprof",
                                         "*.pprof.gz", "*.prof",  "*.prof.gz"};
  for (size_t i = 0; i < XA_LENGTH(patterns); i++) {
    if (fnmatch(patterns[i], name, 0) == 0) return true;
  }
  return false;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_wanted(FTS *walk, FTSENT *entry) {
  bool is_named = entry->fts_level == FTS_ROOTLEVEL;
  if (!is_named && entry->fts_name[0] == '.') {
    fts_set(walk, entry, FTS_SKIP);
    return false;
  }
  switch (entry->fts_info) {
    case FTS_D:
    case FTS_DP:
    case FTS_DC:
      return false;
    case FTS_DNR:
      return true;
    case FTS_DEFAULT: /* Nobody may be writing to a pipe that happens to lie in the folder. */
      return is_named;
    default:
      return is_named || has_profile_name(entry->fts_name);
  }
}

int xa_find_profile_files(const char *path, struct xa_found_files *found) {
  *found = (struct xa_found_files){0};
  char *roots[] = {(char *)path, NULL};
  FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
  if (!walk) return errno;
  int error = 0;
  for (FTSENT *entry; !error && (entry = fts_read(walk));) {
    if (!is_wanted(walk, entry)) continue;
    char *copy = xa_strdup(entry->fts_path);
    if (copy && XA_RESERVE(found->files, found->capacity, found->count + 1)) {
      found->files[found->count++] = (struct xa_found_file){copy, entry->fts_errno};
    } else {
      xa_free(copy);
      error = ENOMEM;
    }
  }
  fts_close(walk);
  return error;
}

void xa_found_files_free(struct xa_found_files *found) {
  for (size_t i = 0; i < found->count; i++) xa_free(found->files[i].path);
  xa_free(found->files);
}
