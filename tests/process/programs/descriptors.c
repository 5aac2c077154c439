#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

enum { FILES = 16 };

/* Keeps stdin and stdout, for the test. Its first file takes the place of stderr. */
static void close_all_and_open_files(void) {
  await_line();
  closefrom(STDERR_FILENO);
  for (int file = STDERR_FILENO; file < FILES; file++) {
    CHECK(open(".", O_TMPFILE | O_RDWR, 0600) == file);
    CHECK(write(file, "data", 4) == 4);
  }
  work(10);
  say("reopened");

  await_line();
  flush();
  for (int file = STDERR_FILENO; file < FILES; file++) {
    struct stat status;
    CHECK(fstat(file, &status) == 0 && status.st_size == 4 && lseek(file, 0, SEEK_CUR) == 4);
  }
  CHECK(dup(STDIN_FILENO) == FILES);
}

/* The reader sees the end only if the agent kept no copy. */
static void close_a_pipe(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  pid_t child = fork();
  if (child == 0) {
    flush(); /* The exporter's thread starts while the pipe is open. */
    close(ends[1]);
    pause();
  }
  close(ends[1]);
  char byte;
  CHECK(read(ends[0], &byte, 1) == 0);
  CHECK(kill(child, SIGKILL) == 0);
}

static void run_with_stderr(int file) {
  CHECK(dup2(file, STDERR_FILENO) == STDERR_FILENO);
  CHECK(setenv("PROFILING_LOG_LEVEL", "debug", 1) == 0);
  CHECK(execl("/proc/self/exe", "descriptors", "just_work", NULL) == 0);
}

static void stderr_without_a_reader(void) {
  int ends[2];
  CHECK(pipe2(ends, O_CLOEXEC) == 0);
  run_with_stderr(ends[1]);
}

static void stderr_full(void) {
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  static const char filler[4096];
  while (write(ends[1], filler, sizeof filler) > 0) continue;
  CHECK(fcntl(ends[1], F_SETFL, 0) == 0);
  run_with_stderr(ends[1]);
}

static void just_work(void) {
  work(10);
  flush();
}

const struct scenario scenarios[] = {
    SCENARIO(close_all_and_open_files),
    SCENARIO(close_a_pipe),
    SCENARIO(stderr_without_a_reader),
    SCENARIO(stderr_full),
    SCENARIO(just_work),
    {0},
};
