/* The exporter's thread: it closes a window each period, and drives the uploads in between. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/runtime/crew/worker.h"
#include "settings/settings.h"

extern struct xa_worker xa_exporter;

/* `after_load` is as for xa_uploader_new(). False if memory ran out. */
bool xa_exporter_prepare(const struct xa_settings *settings, void (*after_load)(void));

/* Opens the process's first window. Context: while the thread does not run. */
void xa_exporter_begin(void);

bool xa_exporter_may_use_tls(void);

/* Has the window closed and sent now. Returns 0, -EIO or -ETIMEDOUT. */
int xa_exporter_flush(void);

/* The same, but waits only until the upload has begun, and at most until the monotonic deadline. */
void xa_exporter_begin_flush(int64_t deadline_ns);

/* Has the last window sent, and waits for that until the monotonic deadline. Afterwards the thread
 * calls into no library again. False if the deadline came first. */
bool xa_exporter_finish(int64_t deadline_ns);

void xa_exporter_after_fork_in_child(void);
