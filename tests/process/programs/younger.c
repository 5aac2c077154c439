/* Scenarios with a library that is older than the agent. */
#include <dlfcn.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/process/programs/elder.h"
#include "tests/process/programs/scenario.h"

/* glibc calls this as a thread ends, after its destructors, and it has sleds. */
void __libc_free(void *block); /* NOLINT(bugprone-reserved-identifier): glibc's name. */
void free(void *block) {
  __libc_free(block);
}

static void first_call_after_the_destructors(void) {
  elder_stop_helper();
  for (int i = 0; i < 2; i++) {
    work(5);
    flush();
  }
}

static sem_t has_worked, may_go_on;
static pthread_t worker;

static void *work_twice(void *unused) {
  work(1);
  sem_post(&has_worked);
  while (sem_wait(&may_go_on) != 0) continue;
  work(10);
  return unused;
}

static void start_worker(void) {
  CHECK(pthread_create(&worker, NULL, work_twice, NULL) == 0);
  while (sem_wait(&has_worked) != 0) continue;
}

static void thread_from_a_fork_handler(void) {
  CHECK(sem_init(&has_worked, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
  elder_in_child = start_worker;
  pid_t child = fork();
  if (child == 0) {
    flush(); /* Which frees what was the parent's. */
    sem_post(&may_go_on);
    CHECK(pthread_join(worker, NULL) == 0);
    exit(0);
  }
  await_child(child);
}

static void *fork_once(void *unused) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  await_child(child);
  return unused;
}

static void while_a_fork_waits_for_us(void (*act)(void)) {
  pthread_mutex_lock(&elder_lock);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fork_once, NULL) == 0);
  while (!elder_is_preparing) usleep(1000);
  act();
  pthread_mutex_unlock(&elder_lock);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void open_plugin(void) {
  CHECK(dlopen(arguments[0], RTLD_NOW));
}

static void open_during_a_fork(void) {
  while_a_fork_waits_for_us(open_plugin);
  work(10);
}

static void pause_during_a_fork(void) {
  work(10);
  while_a_fork_waits_for_us(xray_agent_pause);
  work(100);
}

const struct scenario scenarios[] = {
    SCENARIO(first_call_after_the_destructors),
    SCENARIO(thread_from_a_fork_handler),
    SCENARIO(open_during_a_fork),
    SCENARIO(pause_during_a_fork),
    {0},
};
