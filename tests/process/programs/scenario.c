#include "tests/process/programs/scenario.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xray_agent.h>

char **arguments;

void fail(const char *file, int line, const char *condition) {
  dprintf(STDOUT_FILENO, "%s:%d: failed: %s (errno: %m)\n", file, line, condition);
  _exit(99);
}

__attribute__((noinline)) static void step(void) {
  void *volatile block = malloc(100);
  free(block);
}

__attribute__((noinline)) void work(int steps) {
  for (int i = 0; i < steps; i++) step();
}

__attribute__((noinline)) static void churn(void) {
  void *volatile block = malloc(200);
  free(block);
}

static void *stay_busy(void *unused) {
  for (;;) {
    for (int i = 0; i < 100; i++) churn();
    usleep(100);
  }
  return unused;
}

void start_busy_thread(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, stay_busy, NULL) == 0);
}

void flush(void) {
  errno = -xray_agent_flush();
  CHECK(errno == 0 || errno == ENOTSUP);
}

void await_line(void) {
  char byte = 0;
  while (byte != '\n') CHECK(read(STDIN_FILENO, &byte, 1) == 1);
}

void await_child(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

void say(const char *line) {
  dprintf(STDOUT_FILENO, "%s\n", line);
}

int count_threads(void) {
  struct stat status;
  CHECK(stat("/proc/self/task", &status) == 0);
  return (int)status.st_nlink - 2;
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  arguments = argv + 2;
  const struct scenario *scenario = scenarios;
  while (scenario->name && strcmp(scenario->name, argv[1]) != 0) scenario++;
  CHECK(scenario->name);
  scenario->run();
  return 0;
}
