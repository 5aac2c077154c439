/* A timer on each host thread's CPU clock. It runs only while the signal is ours, the agent is not
 * paused and the thread does not block the signal: so none is ever left pending, for sigwait or a
 * signalfd to find. Context: any, unless noted. No lock, no malloc, errno kept. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

/* Ignored by default, so a stray one harms nobody; and few programs have a use for it. */
#define XA_CPU_SIGNAL SIGURG
#define XA_CPU_PERIOD_NS (10 * XA_MILLISECOND)

/* Once, before the others. */
void xa_cpu_timers_start(void);

/* False in a child of vfork, which shares our memory but has neither our timers nor our handler. */
bool xa_cpu_timers_are_in_this_process(void);

void xa_cpu_timers_add_thread(bool blocks_signal);
void xa_cpu_timers_remove_thread(void);

/* Call this before the thread blocks the signal and after it unblocks it. True if that is news. */
bool xa_cpu_timers_set_blocked(bool blocked);

/* Takes a sample of this thread. Context: the signal's handler. */
void xa_cpu_timers_on_signal(const void *context);

/* Charges each thread with its time since its last sample, as unsampled. */
void xa_cpu_timers_settle(void);

void xa_cpu_timers_set_paused(bool paused);
void xa_cpu_timers_stop_for_good(void);

/* How many threads got no timer since this was last called. */
uint32_t xa_cpu_timers_take_losses(void);

/* Forgets every thread, the caller included; true if the caller had been added. */
bool xa_cpu_timers_after_fork_in_child(void);
