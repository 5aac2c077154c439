#include "tests/support/programs/scene.h"

void hello(void) {
  keep(malloc(1234));
  puts("hello");
}

int main(void) {
  hello();
  return 0;
}
