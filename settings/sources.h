/* Finds the text of each setting: the strongest of the places that give one. */
#pragma once

#include "base/buffer.h"
#include "settings/table.h"

struct xa_source {
  char *text, *origin; /* NULL if nothing sets it. */
  int rank;
};

/* Start from {0}. */
struct xa_sources {
  struct xa_source of[XA_OPTION_TOTAL];
  const char *home;
  struct xa_buffer warnings; /* Each ends with a NUL. They wait until the log level is known. */
  bool out_of_memory;
};

void xa_sources_read_environment(struct xa_sources *sources, char *const *environment);

/* Cuts up `text`. */
void xa_sources_read_ini(struct xa_sources *sources, const char *path, char *text);

void xa_sources_free(struct xa_sources *sources);

#define XA_SOURCES_WARN(sources, ...)                   \
  (xa_buffer_printf(&(sources)->warnings, __VA_ARGS__), \
   xa_buffer_append(&(sources)->warnings, "", 1))
