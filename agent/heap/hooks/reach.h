#pragma once

#include <stdbool.h>

/* Whether the host's malloc comes to our hooks. If it does not, or if the host has a second
 * allocator beside it, one warning gives the cause and the cure. */
bool xa_heap_check_reach(void);
