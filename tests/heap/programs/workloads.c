/* Scenes whose profiles are known in advance. */
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/support/programs/scene.h"

static void *tiny(void) {
  return malloc(1000);
}

static void *middling(void) {
  return calloc(1, 30000);
}

static void *near_the_distance(void) {
  return malloc(500000);
}

static void *huge(void) {
  return malloc(4000000);
}

/* Each of the three smaller sizes gets about 10,000 samples. */
static void mixed(void) {
  for (int round = 0; round < 17000; round++) {
    for (int i = 0; i < 300; i++) free(tiny());
    for (int i = 0; i < 10; i++) free(realloc(NULL, 30000));
    free(near_the_distance());
    if (round % 100 == 0) free(huge());
  }
}

/* About 1,000 samples survive, of blocks that are never touched. */
static void survivors(void) {
  for (int i = 0; i < 1600; i++) {
    keep(near_the_distance());
    free(middling());
  }
}

static void windows(void) {
  void *first = tiny();
  keep(middling());
  CHECK(xray_agent_flush() == 0);
  CHECK(xray_agent_flush() == 0);
  free(first);
}

static void aging(void) {
  keep(middling());
  usleep(1200 * 1000);
  keep(tiny());
}

static void labelled(void) {
  CHECK(xray_agent_set_label("endpoint", "/cart") == 0);
  keep(tiny());
  keep(tiny());
  xray_agent_clear_labels();
  keep(tiny());
}

static void paused(void) {
  void *before = tiny();
  xray_agent_pause();
  keep(middling());
  free(before);
  xray_agent_resume();
  keep(huge());
}

static void wait_for(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void forked(void) {
  void *freed_by_child = tiny();
  keep(middling());
  pid_t child = fork();
  if (child == 0) {
    free(freed_by_child);
    keep(huge());
    exit(0);
  }
  keep(freed_by_child);
  wait_for(child);
  printf("%d\n", child);
}

/* Each child allocates the same blocks, under labels that tell which of them were sampled. */
static void twins(void) {
  free(huge());
  for (int twin = 0; twin < 2; twin++) {
    pid_t child = fork();
    for (int i = 0; child == 0 && i < 100; i++) {
      char number[16];
      snprintf(number, sizeof number, "%d", i);
      xray_agent_set_label("block", number);
      free(near_the_distance());
    }
    if (child == 0) _exit(xray_agent_flush() != 0);
    wait_for(child);
    printf("%d\n", child);
  }
}

SCENES(SCENE(mixed), SCENE(survivors), SCENE(windows), SCENE(aging), SCENE(labelled), SCENE(paused),
       SCENE(forked), SCENE(twins))
