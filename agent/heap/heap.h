/* Allocations and the live heap. The hooks in hooks/ stand in for the allocator's functions and
 * tell the recorder of the few blocks that the sampler picks; the report reads its tables. */
#pragma once

#include "agent/feature.h"

extern const struct xa_feature xa_heap_feature;
