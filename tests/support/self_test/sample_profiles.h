/* Three windows with known contents: two of process 1, and between them one of process 2. */
#pragma once

#include "tests/support/profiles.h"

struct xt_profiles *sample_profiles(void);
