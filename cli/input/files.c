#include <string.h>

#include "cli/input/input.h"
#include "cli/input/paths.h"
#include "exporter/pprof/decode.h"

static void read_file(struct xa_input *input, const struct xa_found_file *file) {
  struct xa_pprof_error error;
  struct xa_profile *profile = file->error ? NULL : xa_pprof_read_file(file->path, &error);
  if (profile) {
    xa_input_take(input, profile, NULL);
  } else {
    xa_input_fail(input, file->path, file->error ? strerror(file->error) : error.text);
  }
}

void xa_input_read_files(struct xa_input *input, const char *path) {
  struct xa_found_files found;
  int error = xa_find_profile_files(path, &found);
  if (error) xa_input_fail(input, path, strerror(error));
  for (size_t i = 0; i < found.count; i++) {
    xa_progress_show(&input->progress, i, found.count);
    read_file(input, &found.files[i]);
  }
  xa_found_files_free(&found);
}
