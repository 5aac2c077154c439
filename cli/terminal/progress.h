/* A line on stderr that counts the profiles read. Only on a terminal, and only once work is slow.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {0}. */
struct xa_progress {
  int64_t next_ns;
  bool is_shown;
};

void xa_progress_show(struct xa_progress *progress, size_t done, size_t total);

/* Call before printing anything else. */
void xa_progress_clear(struct xa_progress *progress);
