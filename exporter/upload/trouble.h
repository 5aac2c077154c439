/* Decides which failures of a repeated job deserve a warning: one for each cause. A cause that
 * comes back after a recovery warns again, but not within the hour, so flapping is no flood. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/log.h"
#include "exporter/backends/destination.h"

enum { XA_TROUBLE_MOST_CAUSES = 16 };

/* Start from {0}. */
struct xa_trouble {
  struct xa_cause {
    int code;
    bool ended;
    int64_t warned_ns;
  } causes[XA_TROUBLE_MOST_CAUSES];
  size_t count;
  bool failing;
};

/* The level at which to log this failure. */
enum xa_log_level xa_trouble_failed(struct xa_trouble *trouble, int code, int64_t now_ns);

/* Logs a failed upload at its level. */
void xa_trouble_report_upload(struct xa_trouble *trouble, const struct xa_destination *destination,
                              const struct xa_reply *reply);

/* True if the job was failing until now. */
bool xa_trouble_succeeded(struct xa_trouble *trouble);
