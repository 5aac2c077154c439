/* Calls of many shapes, for a compiler that calls hooks. Each scene ends by calling after(). */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

void with_sleds(void (*callback)(void));

static volatile int sink;
static jmp_buf escape;

APART static void leaf(void) {
  sink++;
}

APART static void after(void) {
  sink--;
}

INLINED void inner(void) {
  leaf();
}

INLINED void outer(void) {
  inner();
  inner();
}

/* GCC inlines this into itself. */
static inline int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

APART static void grows_its_frame(int size) {
  volatile char *bytes = __builtin_alloca((size_t)size);
  bytes[0] = 0;
  leaf();
}

APART static void plain(void) {
  for (int i = 0; i < 10; i++) outer();
  volatile int ten = 10;
  sink = fibonacci(ten);
  grows_its_frame(ten * 100);
}

APART static void jump_a(void) {
  longjmp(escape, 1);
}

APART static void jump_b(void) {
  longjmp(escape, 2);
}

/* The middle one catches, and takes its time after the deepest has gone. */
APART static void descend(int depth) {
  if (depth == 4) longjmp(escape, 1);
  if (depth == 2 && setjmp(escape)) {
    usleep(20 * 1000);
    return;
  }
  descend(depth + 1);
  sink++;
}

APART static void with_large_frame(void) {
  volatile char bytes[500];
  bytes[sink & 1] = 0;
  sink += bytes[sink & 1];
}

APART static void jumps(void) {
  static void (*volatile const table[])(void) = {jump_a, jump_a, jump_b};
  descend(0);
  for (volatile int i = 0; i < 3000; i++) {
    if (!setjmp(escape)) table[i % 3]();
  }
  with_large_frame();
}

APART static void *spin(void *unused) {
  for (int burst = 0; burst < 5; burst++) {
    for (int i = 0; i < 20000; i++) leaf();
    usleep(20 * 1000);
  }
  return unused;
}

APART static void hot(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
  spin(NULL);
  pthread_join(thread, NULL);
}

APART static void mixed(void) {
  for (int i = 0; i < 10; i++) with_sleds(leaf);
}

APART static void use_library(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library) exit(1);
  ((void (*)(long))dlsym(library, "run"))(100);
  dlclose(library);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "plain") == 0) plain();
    if (strcmp(argv[i], "jumps") == 0) jumps();
    if (strcmp(argv[i], "hot") == 0) hot();
    if (strcmp(argv[i], "mixed") == 0) mixed();
    if (argv[i][0] == '/') use_library(argv[i]);
  }
  after();
  return 0;
}
