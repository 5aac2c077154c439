/* Functions that do next to nothing. Each object made from leaves.c adds its own to one table. */
#pragma once

typedef unsigned leaf_function(unsigned value);

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
extern leaf_function *const __start_leaves[], *const __stop_leaves[];
/* NOLINTEND(bugprone-reserved-identifier) */

#define LEAVES __start_leaves
#define LEAF_COUNT ((size_t)(__stop_leaves - __start_leaves))

/* The first byte of the last function, which shows what its sled has become. */
#define LAST_SLED_BYTE (*(const volatile unsigned char *)LEAVES[LEAF_COUNT - 1])
