/* What the heap's tests share. */
#pragma once

#include "tests/support/support.h"

#define LIVE "PROFILING_HEAP_LIVE_ENABLED=true"

/* Every allocation is recorded, and tracked until it is freed. */
#define EXACT LIVE, "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1"

/* Both totals of the samples that a query picks: `kind` is "alloc" or "heap-live". */
#define expect_blocks(profiles, kind, count, bytes, ...)          \
  do {                                                            \
    xt_expect_sum(profiles, count, kind "-samples", __VA_ARGS__); \
    xt_expect_sum(profiles, bytes, kind "-size", __VA_ARGS__);    \
  } while (0)
