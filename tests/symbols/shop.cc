// Allocates from an inlined C++ function. Given an argument, it first deletes its own file.
#include <unistd.h>

#include <cstdlib>

namespace shop {

void *volatile kept;

__attribute__((always_inline)) inline void reserve(int size) {
  kept = malloc(size);
}

template <typename Count>
__attribute__((noinline)) void restock(Count count) {
  reserve(1000 * count);
}

}  // namespace shop

int main(int argc, char **argv) {
  if (argc > 1 && unlink(argv[0]) != 0) return 1;
  shop::restock(7);
  return 0;
}
