/* Makes rewritten code take effect on every core. Context: the sleds' lock. */
#pragma once

#include <stdbool.h>

/* False if code cannot be rewritten safely under this process's threads. The first call costs
 * microseconds while there is one thread, and milliseconds later. */
bool xa_cores_can_resynchronise(void);

/* After this, no thread runs an instruction that was fetched before it. False if that was
 * refused. */
bool xa_cores_resynchronise(void);
