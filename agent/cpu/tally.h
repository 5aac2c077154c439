/* The CPU time of the current window, by thread name, labels, span and stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/threads/threads.h"
#include "agent/window/window.h"

/* False if there is no memory. */
bool xa_cpu_tally_start(void);

/* One sample of the calling thread, from a signal handler's `context`.
 * Context of these two: any. No lock, no malloc, errno kept. */
void xa_cpu_tally_sample(const struct xa_thread *thread, const void *context, int64_t ns);
void xa_cpu_tally_unsampled(const struct xa_thread *thread, int64_t ns);

void xa_cpu_tally_declare(struct xa_window *window);

/* `process_ns` is what the whole process has used since the last report. Whatever part of it no
 * thread has been charged with is added without a thread's name: up to `exporter_ns` as the
 * agent's own, and the rest as unsampled. */
void xa_cpu_tally_report(struct xa_window *window, int64_t process_ns, int64_t exporter_ns);

void xa_cpu_tally_after_fork_in_child(void);
