/* What -finstrument-functions adds to a call: the best of many short batches, in nanoseconds. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define UNHOOKED __attribute__((no_instrument_function, noinline)) static

enum { BATCHES = 500, CALLS = 5000 };

void in_library(void);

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

int main(void) {
  double base = best_ns(plain), program = best_ns(in_program), library = best_ns(in_library);
  printf("plain %.1f ns, in the program %.1f ns (%.0f x), in a library %.1f ns (%.0f x)\n", base,
         program, program / base, library, library / base);
  return 0;
}
