/* Finds the file behind a module without opening a descriptor, which the host could see. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "agent/modules/modules.h"

struct xa_path {
  char text[PATH_MAX];
  bool deleted; /* Whatever has this name now is another file. */
};

/* Writes an absolute path for the module that the loader calls `name`, which is "" for the
 * executable. Context: any. No lock, no malloc; may change errno. */
bool xa_path_resolve(const struct xa_module *module, const char *name, struct xa_path *path);
