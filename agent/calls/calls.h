#pragma once

#include "agent/feature.h"

extern const struct xa_feature xa_calls_feature;
