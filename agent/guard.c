#include "agent/guard.h"

XA_THREAD_LOCAL unsigned xa_guard_depth;
