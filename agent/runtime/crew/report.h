/* Makes a window's profile: the features' samples, the process's identity, the agent's health. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct xa_profile;
struct xa_settings;

/* Opens the first window of a process, which gets a new runtime id. Returns the monotonic time.
 * Context: while the exporter's thread does not run. */
int64_t xa_report_begin(void);

/* Closes the window and opens the next. If memory has run out it returns NULL, and the window stays
 * open. Context: the exporter's thread. */
struct xa_profile *xa_report_make(const struct xa_settings *settings, uint64_t lost_profiles,
                                  bool is_last);
