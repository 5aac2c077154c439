/* Knows nothing of the agent. Makes 1 step before main, 10 in it, and 100 on a thread. Each
 * argument is a plugin, which it opens, runs and closes. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void step(void) {
  void *volatile block = malloc(100);
  free(block);
}

__attribute__((constructor(101))) static void before_main(void) {
  step();
}

static void *on_a_thread(void *unused) {
  for (int i = 0; i < 100; i++) step();
  return unused;
}

static int run_plugin(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "run_plugin") : NULL;
  if (!run) return puts(dlerror());
  int result = run();
  dlclose(plugin);
  usleep(150000); /* The agent's threads wake after the plugin has gone. */
  return result;
}

int main(int argc, char **argv) {
  for (int i = 0; i < 10; i++) step();
  for (int i = 1; i < argc; i++) {
    if (run_plugin(argv[i]) != 0) return 1;
  }
  pthread_t thread;
  return pthread_create(&thread, NULL, on_a_thread, NULL) || pthread_join(thread, NULL);
}
