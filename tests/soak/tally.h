/* Adds up profiles as they are written, and deletes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct tally {
  pid_t host;
  size_t windows, windows_of_children;
  int64_t longest_window_ns, agent_memory;
};

void tally_folder(struct tally *tally, const char *folder);

/* The sum of a type's samples whose leaf is `function`. For the live heap, in the host's last
 * window. The type "comment" gives the sum of the host's `lost_` comment of that name. */
int64_t tally_sum(const char *type, const char *function);

void tally_print_losses(void);
