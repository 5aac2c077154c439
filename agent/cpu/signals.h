/* Borrows the sampling signal from the host. The libc functions that set a signal's action or a
 * thread's mask are wrapped, so that the host sees the signal as unused and may take it back. */
#pragma once

#include <stdbool.h>

/* Installs the handler; false if the signal is in use. */
bool xa_cpu_signal_borrow(void);

/* Also notices a host that took the signal by a way that is not wrapped, and gives way to it. */
bool xa_cpu_signal_is_ours(void);

/* Whether the calling thread blocks the signal. Context: any. */
bool xa_cpu_signal_is_blocked(void);
