/* The files under page/, built into the program by embed.sh. */
#pragma once

#include <stddef.h>

struct xa_web_file {
  const char *name; /* NULL ends the table. */
  size_t size;
  const char *content;
};

extern const struct xa_web_file xa_web_files[];
