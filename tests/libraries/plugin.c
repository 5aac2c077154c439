/* A library whose functions are named after NAME, so that two builds have the same size. */
#include <stdlib.h>

#define JOIN(a, b) a##b
#define NAMED(name, suffix) JOIN(name, suffix)
#define LEAF NAMED(NAME, _leaf)
#define LEAK NAMED(NAME, _leak)
#define PROBE NAMED(NAME, _probe)

static volatile int total;
static void *volatile leaked;

__attribute__((noinline)) static void LEAF(void) {
  total++;
}

__attribute__((noinline)) static void LEAK(void) {
  leaked = malloc(1000);
}

__attribute__((noinline)) static void PROBE(void) {
  total--;
}

void run(long calls) {
  for (long i = 0; i < calls; i++) LEAF();
  total++;
}

void leak(long blocks) {
  for (long i = 0; i < blocks; i++) LEAK();
}

void probe(long calls) {
  for (long i = 0; i < calls; i++) PROBE();
}
