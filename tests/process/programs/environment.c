#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

static atomic_bool is_done;

static void *flush_often(void *unused) {
  for (int i = 0; i < 10; i++) {
    work(1);
    flush();
  }
  atomic_store(&is_done, true);
  return unused;
}

static void change_it_during_uploads(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, flush_often, NULL) == 0);
  while (!atomic_load(&is_done)) {
    for (int i = 0; i < 50; i++) {
      char name[16];
      snprintf(name, sizeof name, "NAME%d", i);
      CHECK(setenv(name, "value", 1) == 0);
    }
    CHECK(strcmp(getenv("NAME7"), "value") == 0 && secure_getenv("NAME7") == getenv("NAME7"));
    CHECK(clearenv() == 0 && !getenv("NAME7"));
  }
  CHECK(pthread_join(thread, NULL) == 0);
}

/* What setenv leaves for an instant lasts here: a thread that reads the variables crashes. */
static void spoil_it_during_uploads(void) {
  static char *spoilt[] = {(char *)8, NULL};
  char **sound = environ;
  flush(); /* While libcurl loads, the wrappers make setenv wait instead. */
  environ = spoilt;
  flush_often(NULL);
  environ = sound;
}

const struct scenario scenarios[] = {
    SCENARIO(change_it_during_uploads),
    SCENARIO(spoil_it_during_uploads),
    {0},
};
