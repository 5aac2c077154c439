#include "agent/calls/calls.h"

static bool start(const struct xa_settings *settings) {
  (void)settings;
  return false;
}

const struct xa_feature xa_calls_feature = {.start = start};
