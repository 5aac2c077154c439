/* Lines are optional. Inside a host they may cost little of its CPU, and less of its exit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Until this is called there is no limit. Context: while no search runs. */
void xa_dwarf_start_budget(void);

/* Spends CPU time that is about to be used; false if there is not that much yet. */
bool xa_dwarf_afford(int64_t cpu_ns);

/* From this monotonic time on no DWARF is read, and a search under way gives up.
 * Context: any thread. */
void xa_dwarf_set_curfew(int64_t monotonic_ns);

bool xa_dwarf_is_past_curfew(void);
