/* A C program that opens a plugin privately and calls one of its functions. With a third
 * argument, the plugin is bound deeply. */
#include <dlfcn.h>

#include "tests/support/programs/scene.h"

int main(int argc, char **argv) {
  CHECK(argc >= 3);
  CHECK(!dlerror());
  void *plugin = dlopen(argv[1], RTLD_NOW | (argc > 3 ? RTLD_DEEPBIND : RTLD_LOCAL));
  CHECK(plugin);
  void (*function)(void) = dlsym(plugin, argv[2]);
  CHECK(function);
  function();
  return 0;
}
