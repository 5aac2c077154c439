#include <stdlib.h>

__attribute__((noinline)) static void NAME(void) {
  void *volatile block = malloc(64);
  free(block);
}

void plugin_run(void) {
  NAME();
}
