#include "agent/calls/record/outside.h"

#include "agent/services.h"
#include "agent/unwind/unwind.h"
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

struct search {
  uintptr_t sp, return_address;
  bool may_guess, is_gone;
};

static void search_stack(void *argument) {
  struct search *search = argument;
  search->is_gone = xa_unwind_call_is_gone(search->sp, search->return_address, search->may_guess);
}

bool xa_outside_call_is_gone(uintptr_t sp, uintptr_t return_address, bool may_guess) {
  struct search search = {sp, return_address, may_guess, false};
  xa_outside(search_stack, &search);
  return search.is_gone;
}
