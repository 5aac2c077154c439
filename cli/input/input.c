#include "cli/input/input.h"

#include <string.h>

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

void xa_input_read(struct xa_input *input, const char *source) {
  if (is_url(source)) {
    xa_input_read_server(input, source);
  } else {
    xa_input_read_files(input, strcmp(source, "-") == 0 ? "/dev/stdin" : source);
  }
  xa_progress_clear(&input->progress);
}
