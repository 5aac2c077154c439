#include "cli/input/input.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "cli/terminal/terminal.h"

void xa_input_fail(struct xa_input *input, const char *name, const char *reason) {
  xa_progress_clear(&input->progress);
  xa_complain("%s: %s", name, reason);
  input->failure_count++;
}

void xa_input_take(struct xa_input *input, struct xa_profile *profile,
                   const struct xa_profile_origin *origin) {
  xa_analysis_add(input->analysis, profile, origin);
  xa_profile_free(profile);
}

static bool is_url(const char *source) {
  static const char *const schemes[] = {"http://", "https://", "unix:"};
  for (size_t i = 0; i < XA_LENGTH(schemes); i++) {
    if (strncmp(source, schemes[i], strlen(schemes[i])) == 0) return true;
  }
  return false;
}

static void list_files(struct xa_input *input, const char *path, struct xa_found_files *all) {
  struct xa_found_files found;
  int error = xa_find_profile_files(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &found);
  if (!error && !XA_RESERVE(all->files, all->capacity, all->count + found.count)) error = ENOMEM;
  if (error) {
    xa_input_fail(input, path, strerror(error));
  } else {
    for (size_t i = 0; i < found.count; i++) all->files[all->count++] = found.files[i];
    found.count = 0;
  }
  xa_found_files_free(&found);
}

void xa_input_read(struct xa_input *input, char *const *sources) {
  struct xa_found_files files = {0};
  for (; *sources; sources++) {
    if (is_url(*sources)) {
      xa_input_read_server(input, *sources);
    } else {
      list_files(input, *sources, &files);
    }
  }
  xa_input_read_files(input, &files);
  xa_found_files_free(&files);
  xa_progress_clear(&input->progress);
}
