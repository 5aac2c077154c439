/* After main calls pthread_exit, a process ends with its last thread. Ours would keep it alive for
 * ever, so the governor does what glibc would have done on the host's last thread: exit(0). */
#pragma once

#include <stdint.h>

/* On each host thread, as it ends. */
void xa_last_thread_note_end(void);

/* On the governor. Exits, or returns when to look again, which is within a second. */
int64_t xa_last_thread_watch(int64_t monotonic_ns);

void xa_last_thread_after_fork_in_child(void);
