/* For programs that play one of several scenes, named by their first argument. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

struct scene {
  const char *name;
  void (*play)(void);
};

#define SCENE(function) {#function, function}

#define SCENES(...)                                     \
  int main(int argc, char **argv) {                     \
    static const struct scene scenes[] = {__VA_ARGS__}; \
    CHECK(argc == 2);                                   \
    size_t i = 0;                                       \
    while (strcmp(scenes[i].name, argv[1]) != 0) {      \
      CHECK(++i < sizeof scenes / sizeof *scenes);      \
    }                                                   \
    scenes[i].play();                                   \
    return 0;                                           \
  }

static void *volatile last_kept;

/* Leaks on purpose. */
static inline void keep(void *block) {
  CHECK(block);
  last_kept = block;
}
