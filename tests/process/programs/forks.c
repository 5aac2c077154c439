#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

static void *volatile heirloom;

__attribute__((noinline)) static void make_heirloom(void) {
  heirloom = malloc(12345);
}

static void daemonize_and_prefork(void) {
  make_heirloom();
  work(1000);
  flush(); /* daemon() leaves by _exit. */
  work(7);
  CHECK(daemon(1, 1) == 0);
  pid_t workers[4];
  for (int i = 0; i < 4; i++) {
    if ((workers[i] = fork()) == 0) {
      work(100 * (i + 1));
      exit(0);
    }
  }
  for (int i = 0; i < 4; i++) await_child(workers[i]);
}

static int ignore_module(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size, (void)unused;
  return 0;
}

/* Each child uses the locks that a thread of the agent's might have held at the fork. */
static void storm(void) {
  start_busy_thread();
  int forks = atoi(arguments[0]);
  for (int i = 1; i <= forks; i++) {
    work(1);
    pid_t child = fork();
    if (child == 0) {
      work(3);
      dl_iterate_phdr(ignore_module, NULL);
      if (i % (forks / 5) == 0) exit(0);
      _exit(0);
    }
    await_child(child);
  }
}

/* With the shortest windows, the parent's exporter is often in the middle of naming. */
static void bear_children_that_stay(void) {
  start_busy_thread();
  for (int i = 0; i < 8; i++) {
    usleep(1300 * i);
    pid_t child = fork();
    if (child == 0) {
      work(3);
      exit(0);
    }
  }
  for (int status = 0; wait(&status) > 0;) CHECK(status == 0);
}

static void fork_when_told(void) {
  await_line();
  pid_t child = fork();
  if (child == 0) _exit(0);
  await_child(child);
  say("forked");
}

static void *fork_and_return(void *unused) {
  pid_t child = fork();
  if (child == 0) {
    work(20);
  } else {
    await_child(child);
  }
  return unused;
}

/* The child's one thread is not main, and the child ends when that returns. */
static void fork_from_a_thread(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fork_and_return, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

/* The child has the agent's memory and none of its threads, and must not wait for them. */
static void fork_without_handlers(void) {
  work(10);
  pid_t child = _Fork();
  if (child == 0) exit(0);
  await_child(child);
}

const struct scenario scenarios[] = {
    SCENARIO(daemonize_and_prefork),
    SCENARIO(storm),
    SCENARIO(fork_when_told),
    SCENARIO(fork_from_a_thread),
    SCENARIO(fork_without_handlers),
    SCENARIO(bear_children_that_stay),
    {0},
};
