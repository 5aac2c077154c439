#include "agent/calls/calls.h"

#include "base/macros.h"

static bool start(const struct xa_settings *settings) {
  (void)settings;
  return false;
}

const struct xa_feature xa_calls_feature = {.start = start};

XA_EXPORT void xray_agent_register_sleds(const void *begin, const void *end) {
  (void)begin;
  (void)end;
}
