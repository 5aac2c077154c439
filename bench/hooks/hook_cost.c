/* What -finstrument-functions adds to a call: the best of many short batches, in nanoseconds. */
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define UNHOOKED __attribute__((no_instrument_function, noinline)) static

enum { BATCHES = 500, CALLS = 5000 };

UNHOOKED void plain(void) {
  __asm__ volatile("");
}

__attribute__((noinline)) static void in_program(void) {
  __asm__ volatile("");
}

UNHOOKED double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

UNHOOKED double best_ns(void (*volatile function)(void)) {
  double best = 1e9;
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now_ns();
    for (int i = 0; i < CALLS; i++) function();
    double each = (now_ns() - start) / CALLS;
    if (each < best) best = each;
    if (batch % 50 == 0) usleep(10 * 1000); /* Lets the governor in on a busy machine. */
  }
  return best;
}

int main(int argc, char **argv) {
  void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!plugin) return 2;
  double base = best_ns(plain), linked = best_ns(in_program);
  double opened = best_ns((void (*)(void))dlsym(plugin, "in_library"));
  printf("plain %.1f ns, in the program %.1f ns (%.0f x), opened by dlopen %.1f ns (%.0f x)\n",
         base, linked, linked / base, opened, opened / base);
  return 0;
}
