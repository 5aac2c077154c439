#include "cli/terminal/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

void xa_progress_show(struct xa_progress *progress, size_t done, size_t total) {
  int64_t now_ns = xa_monotonic_ns();
  if (progress->next_ns == 0) {
    progress->next_ns = isatty(STDERR_FILENO) ? now_ns + 500 * XA_MILLISECOND : XA_NEVER;
  }
  if (now_ns < progress->next_ns) return;
  fprintf(stderr, "\rReading profiles: %zu of %zu\033[K", done, total);
  progress->next_ns = now_ns + 100 * XA_MILLISECOND;
  progress->is_shown = true;
}

void xa_progress_clear(struct xa_progress *progress) {
  if (progress->is_shown) fputs("\r\033[K", stderr);
  progress->is_shown = false;
}
