#include "tests/support/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/environment.h"

struct xt_process {
  const char *out_path, *err_path; /* Files, so that the program never blocks on its output. */
  int input;
  int64_t started_ns, time_limit_ns;
  bool ended;
};

static size_t list_length(const char *const *list) {
  size_t length = 0;
  while (list && list[length]) length++;
  return length;
}

const char *const *xt_join(const char *const *first, const char *const *second) {
  size_t first_length = list_length(first), second_length = list_length(second);
  const char **joined = xt_alloc((first_length + second_length + 1) * sizeof *joined);
  if (first) memcpy(joined, first, first_length * sizeof *joined);
  if (second) memcpy(joined + first_length, second, second_length * sizeof *joined);
  return joined;
}

/* Starts a process group whose leader kills it when the test ends, however that happens. While the
 * leader lives, the group's id cannot pass to a stranger. */
static pid_t start_group(void) {
  int lifeline[2];
  cr_assert(pipe2(lifeline, O_CLOEXEC) == 0);
  pid_t leader = fork();
  if (leader == 0) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (setpgid(0, 0) != 0 || dup2(lifeline[0], STDIN_FILENO) < 0) _exit(1);
    closefrom(STDIN_FILENO + 1);
    char byte;
    while (read(STDIN_FILENO, &byte, 1) != 0) continue;
    kill(0, SIGKILL);
  }
  cr_assert(leader > 0 && setpgid(leader, leader) == 0, "cannot start a process group");
  close(lifeline[0]);
  return leader;
}

/* Moves the loader's variables into QEMU's arguments, or they would act on QEMU itself. */
static void emulate(const char *emulator, const char *const **argv, const char *const **envp) {
  const char *const *prefix = xt_join(XT_LIST(emulator, "-L", xt_sysroot()), NULL);
  const char *const *kept = xt_join(NULL, NULL);
  for (const char *const *entry = *envp; *entry; entry++) {
    if (strncmp(*entry, "LD_", 3) == 0) {
      prefix = xt_join(prefix, XT_LIST("-E", *entry));
    } else {
      kept = xt_join(kept, XT_LIST(*entry));
    }
  }
  *argv = xt_join(prefix, *argv);
  *envp = kept;
}

/* Context: after fork, in a test that may have threads. Returns only on failure. */
static void become(const struct xt_run *run, const int streams[3], const char *const *argv,
                   const char *const *envp) {
  for (int stream = 0; stream < 3; stream++) {
    if (dup2(streams[stream], stream) < 0) return;
  }
  closefrom(3);
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  if (setpgid(0, run->group) != 0 || chdir(run->directory) != 0) return;
  execve(argv[0], (char *const *)argv, (char *const *)envp);
}

static int open_stream(const char *path, int flags) {
  int stream = open(path, flags | O_CLOEXEC);
  cr_assert(stream >= 0, "cannot open %s", path);
  return stream;
}

static int open_input(const struct xt_command *command, struct xt_process *process) {
  if (!command->interactive) {
    return open_stream(xt_temp_file("in", command->input ? command->input : ""), O_RDONLY);
  }
  cr_assert(!command->input, "an interactive program gets its input from xt_send()");
  int ends[2]; /* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
  cr_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
  process->input = ends[1];
  return ends[0];
}

struct xt_run *xt_start_command(const struct xt_command *command) {
  struct xt_run *run = xt_alloc(sizeof *run);
  struct xt_process *process = xt_alloc(sizeof *process);
  *process = (struct xt_process){
      .out_path = xt_temp_file("out", ""),
      .err_path = xt_temp_file("err", ""),
      .input = -1,
      .time_limit_ns = command->time_limit_ns ? command->time_limit_ns : XT_PATIENCE,
  };
  *run = (struct xt_run){
      .program = xt_path(command->program),
      .directory = command->directory ? command->directory : xt_temp_dir(),
      .group = start_group(),
      .out = "",
      .err = "",
      .status = -1,
      .process = process,
  };
  cr_assert(access(run->program, X_OK) == 0, "cannot run %s", run->program);

  const char *const *argv = xt_join(XT_LIST(run->program), command->args);
  const char *const *envp = xt_environment(command, run);
  run->output_dir = xt_environment_get(envp, "PROFILING_OUTPUT_DIR");
  const char *emulator = xt_emulator_for(run->program);
  if (emulator) emulate(emulator, &argv, &envp);

  int streams[] = {open_input(command, process),
                   open_stream(process->out_path, O_WRONLY | O_APPEND),
                   open_stream(process->err_path, O_WRONLY | O_APPEND)};
  process->started_ns = xa_monotonic_ns();
  run->pid = fork();
  if (run->pid == 0) {
    become(run, streams, argv, envp);
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", argv[0], strerrordesc_np(errno));
    _exit(127);
  }
  cr_assert(run->pid > 0, "cannot fork");
  setpgid(run->pid, run->group); /* The child does so too; either may come first. */
  for (size_t i = 0; i < XA_LENGTH(streams); i++) close(streams[i]);
  return run;
}

static void read_output(struct xt_run *run) {
  run->out = xt_read_file(run->process->out_path, NULL);
  run->err = xt_read_file(run->process->err_path, NULL);
}

static const char *tail(const char *text) {
  size_t length = strlen(text), shown = 4000;
  return length > shown ? xt_format("...%s", text + length - shown) : text;
}

const char *xt_describe(struct xt_run *run) {
  read_output(run);
  const char *state = !run->process->ended ? "had not ended"
                      : run->signal        ? xt_format("was killed: %s", strsignal(run->signal))
                                           : xt_format("ended with status %d", run->status);
  return xt_format("%s (%s) %s\n--- stdout\n%s\n--- stderr\n%s", basename(run->program), xt_cpu(),
                   state, tail(run->out), tail(run->err));
}

static bool has_ended(struct xt_run *run) {
  struct xt_process *process = run->process;
  if (process->ended) return true;
  int status = 0;
  pid_t reaped = waitpid(run->pid, &status, WNOHANG);
  if (reaped < 0) cr_assert_fail("cannot wait for %s: %s", run->program, strerror(errno));
  run->elapsed_ns = xa_monotonic_ns() - process->started_ns;
  if (reaped > 0) {
    process->ended = true;
    run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    run->status = run->signal ? 128 + run->signal : WEXITSTATUS(status);
  } else if (run->elapsed_ns > process->time_limit_ns) {
    kill(run->pid, SIGKILL); /* It may have left its group. */
    kill(-run->group, SIGKILL);
    cr_assert_fail("over its time limit: %s", xt_describe(run));
  }
  return process->ended;
}

bool xt_running(struct xt_run *run) {
  bool ended = has_ended(run);
  read_output(run);
  return !ended;
}

struct xt_run *xt_wait(struct xt_run *run) {
  if (run->process->input >= 0) close(run->process->input);
  run->process->input = -1;
  while (!has_ended(run)) xt_sleep_ms(2);
  read_output(run);
  return run;
}

struct xt_run *xt_succeeded(struct xt_run *run) {
  cr_assert(run->status == 0, "%s", xt_describe(run));
  return run;
}

const char *xt_wait_for_output(struct xt_run *run, const char *text) {
  for (;; xt_sleep_ms(5)) {
    bool running = xt_running(run);
    const char *found = strstr(run->out, text);
    if (!found) found = strstr(run->err, text);
    if (found) return found + strlen(text);
    if (!running) cr_assert_fail("never printed \"%s\": %s", text, xt_describe(run));
  }
}

void xt_send(struct xt_run *run, const char *text) {
  ssize_t sent = send(run->process->input, text, strlen(text), MSG_NOSIGNAL);
  cr_assert(sent == (ssize_t)strlen(text), "takes no input: %s", xt_describe(run));
}

void xt_signal(struct xt_run *run, int signal) {
  cr_assert(!has_ended(run) && kill(run->pid, signal) == 0, "cannot signal: %s", xt_describe(run));
}

struct xt_run *xt_stop(struct xt_run *run, int signal) {
  xt_signal(run, signal);
  return xt_wait(run);
}
