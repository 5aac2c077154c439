#include "cli/run/library.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/macros.h"

static char *library_in(const char *base, const char *folder) {
  char path[PATH_MAX];
  int length = snprintf(path, sizeof path, "%s/%s/" XA_LIBRARY_NAME, base, folder);
  return (size_t)length < sizeof path ? realpath(path, NULL) : NULL;
}

char *xa_find_library(void) {
  const char *named = getenv("XRAY_AGENT_LIBRARY");
  if (named && *named) return realpath(named, NULL);

  char base[PATH_MAX];
  struct utsname system;
  if (!realpath("/proc/self/exe", base) || uname(&system) != 0) return NULL;
  *strrchr(base, '/') = '\0';
  char multiarch[128];
  snprintf(multiarch, sizeof multiarch, "../lib/%s-linux-gnu", system.machine);
  const char *const folders[] = {
      "../lib", multiarch, "../lib/arm-linux-gnueabihf", "../lib64", "../agent/link/lib",
  };
  char *library = NULL;
  for (size_t i = 0; !library && i < XA_LENGTH(folders); i++)
    library = library_in(base, folders[i]);
  return library;
}
