#include "agent/calls/record/outside.h"

#include "agent/runtime/services.h"
#include "base/memory.h"

struct mapping {
  void *pages;
  size_t size;
};

static void map(void *argument) {
  struct mapping *mapping = argument;
  mapping->pages = xa_map(mapping->size);
}

void *xa_outside_map(size_t size) {
  struct mapping mapping = {NULL, size};
  xa_outside(map, &mapping);
  return mapping.pages;
}

static void unmap(void *argument) {
  const struct mapping *mapping = argument;
  xa_unmap(mapping->pages, mapping->size);
}

void xa_outside_unmap(void *pages, size_t size) {
  xa_outside(unmap, &(struct mapping){pages, size});
}

static void wake_governor(void *unused) {
  (void)unused;
  xa_runtime_wake_governor();
}

void xa_outside_wake_governor(void) {
  xa_outside(wake_governor, NULL);
}
