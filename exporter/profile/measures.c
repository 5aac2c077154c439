#include "exporter/profile/measures.h"

#include <string.h>

#include "base/macros.h"

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool xa_type_is_state(const char *type) {
  return starts_with(type, "heap-live-") || starts_with(type, "inuse") ||
         starts_with(type, "goroutine");
}

bool xa_type_may_be_cumulative(const char *type) {
  static const char *const types[] = {"alloc_objects", "alloc_space", "contentions", "delay",
                                      "threadcreate"};
  for (size_t i = 0; i < XA_LENGTH(types); i++) {
    if (strcmp(type, types[i]) == 0) return true;
  }
  return false;
}
