/* Reads profiles into an analysis. What cannot be read is named on stderr, and the rest still is.
 */
#pragma once

#include "analysis/analysis.h"
#include "cli/input/paths.h"
#include "cli/terminal/progress.h"

struct xa_input {
  struct xa_analysis *analysis;
  const struct xa_analysis_options *options; /* Lets a server leave out what is not wanted. */
  size_t failure_count;
  struct xa_progress progress;
};

/* Each source is a file, a folder, `-` or a URL. The list ends with NULL. */
void xa_input_read(struct xa_input *input, char *const *sources);

/* For the readers of each kind of source. */
void xa_input_read_files(struct xa_input *input, const struct xa_found_files *found);
void xa_input_read_server(struct xa_input *input, const char *url);
void xa_input_fail(struct xa_input *input, const char *name, const char *reason);

/* Frees the profile. */
void xa_input_take(struct xa_input *input, struct xa_profile *profile,
                   const struct xa_profile_origin *origin);
