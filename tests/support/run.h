/* Runs a program: in a clean environment, with a time limit, under QEMU if it is for another CPU.
 *
 *   struct xt_run *run = xt_run("leaky", .args = XT_LIST("100"),
 *                               .env = XT_LIST("PROFILING_HEAP_LIVE_ENABLED=true"));
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "tests/support/scratch.h"
#include "tests/support/target.h"

struct xt_command {
  const char *program; /* As for xt_path(). */
  const char *const *args;
  /* "NAME=value" sets, "NAME" unsets, and the last one wins. They add to PATH, HOME, TMPDIR and
   * PROFILING_OUTPUT_DIR, which may be unset only if another destination is named. */
  const char *const *env;
  bool preload;          /* Puts the agent first in LD_PRELOAD. */
  const char *input;     /* Its stdin, which is otherwise empty. */
  bool interactive;      /* Its stdin stays open for xt_send(), until xt_wait(). */
  const char *directory; /* Where it runs. By default a new folder, which is also its HOME. */
  int64_t time_limit_ns; /* By default XT_PATIENCE. Going over it fails the test. */
};

struct xt_run {
  const char *program, *directory, *output_dir;
  pid_t pid, group;
  /* Up to date after xt_wait(), xt_wait_for_output() and xt_running(). */
  const char *out, *err;
  /* Once it has ended. As in a shell, `status` is 128 + `signal` if a signal killed it. */
  int status, signal;
  int64_t elapsed_ns;

  struct xt_process *process;
};

/* All three take the program's name, then any fields of struct xt_command. xt_run() fails the test
 * unless the status is 0, and xt_try() accepts any. xt_start() does not wait. */
#define xt_run(...) xt_succeeded(xt_try(__VA_ARGS__))
#define xt_try(...) xt_wait(xt_start(__VA_ARGS__))
#define xt_start(...) xt_start_command(&(struct xt_command){.program = __VA_ARGS__})

struct xt_run *xt_start_command(const struct xt_command *command);

/* Waits for the program itself. Its children may go on until the test ends. */
struct xt_run *xt_wait(struct xt_run *run);
struct xt_run *xt_succeeded(struct xt_run *run);
bool xt_running(struct xt_run *run);

/* Waits for `text` on stdout or stderr, and returns what has followed it so far. */
const char *xt_wait_for_output(struct xt_run *run, const char *text);

void xt_send(struct xt_run *run, const char *text);
void xt_signal(struct xt_run *run, int signal);

/* Signals and waits. */
struct xt_run *xt_stop(struct xt_run *run, int signal);

/* Its name, status and output, for a failure's message. */
const char *xt_describe(struct xt_run *run);

/* The strings of both lists, either of which may be NULL. */
const char *const *xt_join(const char *const *first, const char *const *second);
