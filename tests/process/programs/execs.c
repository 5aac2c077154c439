#include <signal.h>
#include <spawn.h>
#include <time.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

/* Long enough for a CPU timer to fire, which would leave its signal pending. */
static void use_cpu(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) continue;
}

static void start_in_every_way(void) {
  pid_t child = fork();
  if (child == 0) {
    use_cpu();
    _exit(execv(arguments[0], arguments));
  }
  await_child(child);

  use_cpu();
  child = vfork();
  if (child == 0) {
    execv(arguments[0], arguments);
    _exit(1);
  }
  await_child(child);

  CHECK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
  await_child(child);
}

static void every_way(void) {
  work(10);
  flush();
  start_in_every_way();

  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  start_in_every_way();
  use_cpu();
  CHECK(execv(arguments[0], arguments) == 0);
}

/* The child shares our memory, and so must leave the agent's threads alone. */
static void change_ids_after_vfork(void) {
  gid_t group = getgid();
  pid_t child = vfork();
  if (child == 0) _exit(setgid(group)); /* NOLINT(clang-analyzer-unix.Vfork): programs do it. */
  await_child(child);
  work(10);
}

const struct scenario scenarios[] = {SCENARIO(every_way), SCENARIO(change_ids_after_vfork), {0}};
