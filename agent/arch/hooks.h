/* What patched code reaches: the hooks that trampolines call, and the counters that sleds and
 * stubs add to.
 *
 * A trampoline saves only the general registers and the flags. So the hooks, and all that they call
 * but through xa_arch_call_out(), are compiled without vector registers and use nothing of libc. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

/* Names a sled's function and its kind, up to XA_SLED_ENTRY_WITH_ARGUMENT, in one word. */
typedef uint32_t xa_event;

#define XA_EVENT_KIND_BITS 2
#define XA_EVENT(function, kind) ((xa_event)(function) << XA_EVENT_KIND_BITS | (kind))
#define XA_EVENT_FUNCTION(event) ((event) >> XA_EVENT_KIND_BITS)
#define XA_EVENT_KIND(event) ((event) & ((1U << XA_EVENT_KIND_BITS) - 1))

/* `sp` is the stack pointer as it was at the function's entry, in both. An exit that is not taken,
 * because its return or its tail call is conditional, must not reach the hook. */
void xa_hook_enter(xa_event event, uintptr_t sp, uintptr_t first_argument);
void xa_hook_exit(xa_event event, uintptr_t sp);

void xa_hook_custom_event(void *data, uintptr_t size);
void xa_hook_typed_event(uintptr_t type, const void *data, uintptr_t size);

/* Counters are words, so that no read of one tears. They may wrap; readers take differences. */
typedef _Atomic uintptr_t xa_counter;

#define XA_INLINE_SLOTS 128
#define XA_COUNTER_PAGES 128
#define XA_COUNTERS_PER_PAGE 256

extern XA_HIDDEN XA_THREAD_LOCAL xa_counter xa_inline_counters[XA_INLINE_SLOTS];

/* This thread's XA_COUNTER_PAGES pages, each NULL or XA_COUNTERS_PER_PAGE counters. A thread that
 * has none yet points to xa_no_counter_pages. */
extern XA_HIDDEN XA_THREAD_LOCAL _Atomic(xa_counter *) *xa_counter_pages;
extern XA_HIDDEN _Atomic(xa_counter *) xa_no_counter_pages[XA_COUNTER_PAGES];

/* Where a thread-local variable lies from the thread pointer, which is the same in all threads. */
static inline intptr_t xa_thread_local_offset(const void *variable) {
  return (intptr_t)((uintptr_t)variable - (uintptr_t)__builtin_thread_pointer());
}
