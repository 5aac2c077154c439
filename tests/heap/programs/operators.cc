// Every form of operator new and operator delete. With REPLACED, the program brings its own
// simplest pair, which the other unaligned forms must then call.
#include <cstdint>
#include <new>

#include "tests/support/programs/scene.h"

static const std::align_val_t wide{256};
static const volatile size_t too_much = SIZE_MAX - (1 << 24);
static int own_news, own_deletes, handler_calls;

#ifdef REPLACED
void *operator new(size_t size) {
  own_news++;
  void *block = malloc(size);
  if (!block) throw std::bad_alloc();
  return block;
}

void operator delete(void *block) noexcept {
  own_deletes++;
  free(block);
}
#endif

static void keep_wide(void *block) {
  CHECK(reinterpret_cast<uintptr_t>(block) % 256 == 0);
  keep(block);
}

extern "C" void kept() {
  keep(operator new(256));
  keep(operator new[](512));
  keep(operator new(1024, std::nothrow));
  keep(operator new[](2048, std::nothrow));
  keep_wide(operator new(4096, wide));
  keep_wide(operator new[](8192, wide));
  keep_wide(operator new(16384, wide, std::nothrow));
  keep_wide(operator new[](32768, wide, std::nothrow));
}

extern "C" void freed() {
  operator delete(operator new(256));
  operator delete[](operator new[](256));
  operator delete(operator new(256), 256);
  operator delete[](operator new[](256), 256);
  operator delete(operator new(256, std::nothrow), std::nothrow);
  operator delete[](operator new[](256, std::nothrow), std::nothrow);
  operator delete(operator new(256, wide), wide);
  operator delete[](operator new[](256, wide), wide);
  operator delete(operator new(256, wide), 256, wide);
  operator delete[](operator new[](256, wide), 256, wide);
  operator delete(operator new(256, wide, std::nothrow), wide, std::nothrow);
  operator delete[](operator new[](256, wide, std::nothrow), wide, std::nothrow);
}

static bool throws() {
  try {
    keep(operator new[](too_much));
  } catch (const std::bad_alloc &) {
    return true;
  }
  return false;
}

extern "C" void forms() {
  kept();
  freed();
  printf("replacements took %d and %d calls\n", own_news, own_deletes);
}

// Samples must go on after an exception has passed through the hooks.
extern "C" void exhausted() {
  CHECK(throws());
  CHECK(!operator new(too_much, std::nothrow));
  std::set_new_handler([] {
    if (++handler_calls == 2) std::set_new_handler(nullptr);
  });
  CHECK(throws());
  printf("the handler ran %d times\n", handler_calls);
  forms();
}

SCENES(SCENE(forms), SCENE(exhausted))
