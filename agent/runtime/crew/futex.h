/* Waiting on a word. Unlike a condition variable, a futex has no state for fork to tear, and may be
 * woken from a signal handler. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Sleeps while `word` is `expected`, at most until the monotonic deadline. May return early. */
void xa_futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline_ns);

/* Unlike nanosleep, not a point at which a host thread can be cancelled. */
void xa_futex_sleep(int64_t duration_ns);

/* Context: any. Keeps errno. */
void xa_futex_wake(_Atomic uint32_t *word);
