/* Atomic accesses that order nothing, for values with one writer or that are only statistics. */
#pragma once

#include <stdatomic.h>

#define XA_PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define XA_POKE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

/* For a sole writer: a plain load and store, with no locked instruction. */
#define XA_BUMP(variable, amount) XA_POKE(variable, XA_PEEK(variable) + (amount))

/* For many writers. Both return the old value. */
#define XA_ADD(variable, amount) \
  atomic_fetch_add_explicit(&(variable), amount, memory_order_relaxed)
#define XA_TAKE(variable) atomic_exchange_explicit(&(variable), 0, memory_order_relaxed)
