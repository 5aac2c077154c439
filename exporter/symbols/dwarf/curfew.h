/* Lines are optional, and a process that exits has little time for its last profile. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From this monotonic time on no DWARF is read, and a search under way gives up.
 * Context: any thread. */
void xa_dwarf_set_curfew(int64_t monotonic_ns);

bool xa_dwarf_is_past_curfew(void);
