/* Finds the profile files under a path. */
#pragma once

#include <stddef.h>

struct xa_found_file {
  char *path;
  int error; /* An errno value if the path could not be examined. */
};

struct xa_found_files {
  struct xa_found_file *files;
  size_t count, capacity;
};

/* A file is taken whatever its name. A folder gives its *.pb.gz, *.pprof and the like, at any
 * depth and in the order of their names, but nothing hidden. Returns 0 or an errno value. */
int xa_find_profile_files(const char *path, struct xa_found_files *found);
void xa_found_files_free(struct xa_found_files *found);
