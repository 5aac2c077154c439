/* Gives the agent cause for each of its system calls, and makes few of its own. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

static void do_everything(void) {
  start_busy_thread();
  work(10);
  flush();
  CHECK(setgid(getgid()) == 0);
  pid_t child = fork();
  if (child == 0) {
    work(20);
    exit(0);
  }
  await_child(child);
  usleep(250000);
}

const struct scenario scenarios[] = {SCENARIO(do_everything), {0}};
