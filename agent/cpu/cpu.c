#include "agent/cpu/cpu.h"

static bool start(const struct xa_settings *settings) {
  (void)settings;
  return false;
}

const struct xa_feature xa_cpu_feature = {.start = start};
