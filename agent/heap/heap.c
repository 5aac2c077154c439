#include "agent/heap/heap.h"

static bool start(const struct xa_settings *settings) {
  (void)settings;
  return false;
}

const struct xa_feature xa_heap_feature = {.start = start};
