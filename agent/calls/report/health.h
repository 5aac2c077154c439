/* The comments that say how the recording of calls is faring. Context: the exporter's thread. */
#pragma once

#include "agent/window/window.h"

/* `cost_ns` was spent in `elapsed_ns`, by the budget's measure. Takes the sleds' lock. */
void xa_health_report(struct xa_window *window, double cost_ns, int64_t elapsed_ns);
