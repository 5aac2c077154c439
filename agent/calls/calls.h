#pragma once

#include "agent/feature.h"

extern const struct xa_feature xa_calls_feature;

/* Called by the constructor of each module that was linked with -lxray_agent, with the bounds of
 * its sled map. Starts the agent unless that has been tried. */
void xa_calls_register_sleds(const void *begin, const void *end);
