#include "cli/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/terminal/terminal.h"

/* What the child would have inherited, had we not been in between. */
struct inheritance {
  sigset_t mask;
  struct sigaction on_child;
  pid_t parent;
};

static _Noreturn void become(char *const *argv, const struct inheritance *inherited, int report) {
  /* SIGKILL cannot be passed on, so the kernel does that. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != inherited->parent) _exit(XA_EXIT_CANNOT_PREPARE);
  sigaction(SIGCHLD, &inherited->on_child, NULL);
  sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
  execvp(argv[0], argv);
  int error = errno;
  (void)!write(report, &error, sizeof error);
  _exit(error == ENOENT ? XA_EXIT_NOT_FOUND : XA_EXIT_CANNOT_EXECUTE);
}

/* The terminal signals the whole group, so the child has those already; but a hang-up goes to the
 * session's leader alone. What the child sent to its own group must not come back to it. */
static bool is_for_child(const siginfo_t *info, pid_t child) {
  if (info->si_code == SI_KERNEL) return info->si_signo == SIGHUP && getsid(0) == getpid();
  return info->si_signo != SIGCHLD && info->si_pid != child;
}

static struct xa_child_end follow(pid_t child, const sigset_t *passed_on) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info;
    if (sigwaitinfo(passed_on, &info) > 0 && is_for_child(&info, child)) kill(child, info.si_signo);
  }
  if (WIFEXITED(status)) return (struct xa_child_end){.status = WEXITSTATUS(status)};
  return (struct xa_child_end){.status = 128 + WTERMSIG(status), .signal = WTERMSIG(status)};
}

struct xa_child_end xa_run_child(char *const *argv) {
  /* Job control must stop us too, or the shell would go on waiting. */
  sigset_t passed_on;
  sigfillset(&passed_on);
  sigdelset(&passed_on, SIGTSTP);
  sigdelset(&passed_on, SIGTTIN);
  sigdelset(&passed_on, SIGTTOU);
  struct inheritance inherited = {.parent = getpid()};
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
  sigprocmask(SIG_BLOCK, &passed_on, &inherited.mask);

  int exec_errors[2];
  pid_t child = pipe2(exec_errors, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) {
    xa_complain("cannot start %s: %s", argv[0], strerror(errno));
    return (struct xa_child_end){.status = XA_EXIT_CANNOT_PREPARE};
  }
  if (child == 0) become(argv, &inherited, exec_errors[1]);
  close(exec_errors[1]);
  int error = 0;
  if (read(exec_errors[0], &error, sizeof error) > 0) {
    xa_complain("cannot run %s: %s", argv[0], strerror(error));
  }
  close(exec_errors[0]);
  struct xa_child_end end = follow(child, &passed_on);
  end.has_run = error == 0;
  return end;
}

int xa_end_like(struct xa_child_end end) {
  if (!end.signal) return end.status;
  fflush(NULL);
  prctl(PR_SET_DUMPABLE, 0); /* Our core must not take the place of the child's. */
  sigaction(end.signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, end.signal);
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
  raise(end.signal);
  return end.status;
}
