#include "agent/arch/hooks.h"

_Atomic(xa_counter *) xa_no_counter_pages[XA_COUNTER_PAGES];

XA_THREAD_LOCAL xa_counter xa_inline_counters[XA_INLINE_SLOTS];
XA_THREAD_LOCAL _Atomic(xa_counter *) *xa_counter_pages = xa_no_counter_pages;
