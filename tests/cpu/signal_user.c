/* Uses signals in ways that a sampling profiler could disturb, and fails if it is disturbed. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/cpu/burn.h"

static volatile sig_atomic_t handled;
static char *own_path;

static void count_signal(int number) {
  (void)number;
  handled++;
}

static sigset_t block_all(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  return all;
}

static void sleeping(void) {
  const struct timespec moment = {.tv_nsec = 50000};
  for (int i = 0; i < 500; i++) {
    burn_us(200);
    CHECK(nanosleep(&moment, NULL) == 0);
  }
  /* The usual event loop takes signals only while it waits. */
  block_all();
  sigset_t none;
  sigemptyset(&none);
  for (int i = 0; i < 5; i++) {
    burn_ms(15);
    CHECK(ppoll(NULL, 0, &moment, &none) == 0);
  }
}

static void waiting(void) {
  burn_ms(30);
  sigset_t all = block_all();
  int descriptor = signalfd(-1, &all, SFD_NONBLOCK);
  const int sent[] = {SIGUSR1, SIGPROF, SIGURG, SIGTERM};
  for (size_t i = 0; i < sizeof sent / sizeof *sent; i++) {
    burn_ms(25);
    struct signalfd_siginfo info;
    CHECK(read(descriptor, &info, sizeof info) < 0 && errno == EAGAIN);
    kill(getpid(), sent[i]);
    int number;
    CHECK(sigwait(&all, &number) == 0 && number == sent[i]);
  }
}

static void profiling_itself(void) {
  signal(SIGPROF, count_signal);
  struct itimerval often = {.it_interval.tv_usec = 5000, .it_value.tv_usec = 5000};
  CHECK(setitimer(ITIMER_PROF, &often, NULL) == 0);
  burn_ms(200);
  CHECK(setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL) == 0);
  CHECK(handled >= 5);
}

static void expect_only_own_signal(void) {
  burn_ms(100);
  CHECK(handled == 0);
  raise(SIGURG);
  CHECK(handled == 1);
}

static void taking_by_sigaction(void) {
  burn_ms(50);
  struct sigaction old;
  CHECK(sigaction(SIGURG, &(struct sigaction){.sa_handler = count_signal}, &old) == 0);
  CHECK(old.sa_handler == SIG_DFL);
  expect_only_own_signal();
}

static void taking_by_signal(void) {
  CHECK(signal(SIGURG, count_signal) == SIG_DFL);
  expect_only_own_signal();
}

/* By a name that the agent does not wrap. */
static void taking_unseen(void) {
  ssignal(SIGURG, count_signal);
  for (int last = -1; handled != last;) {
    last = handled;
    burn_ms(50);
    usleep(300000);
  }
}

static void take_before_the_agent(int argc, char **argv, char **environment) {
  (void)environment;
  if (argc == 2 && strcmp(argv[1], "taking_early") == 0) signal(SIGURG, count_signal);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const early)(int, char **, char **) = take_before_the_agent;

static void resetting(void) {
  for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
  burn_ms(150);
}

static void remask(int number) {
  (void)number;
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  sigprocmask(SIG_SETMASK, &before, NULL);
}

static void masking_in_a_handler(void) {
  struct sigaction action = {.sa_handler = remask};
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, NULL);
  raise(SIGUSR1);
  burn_ms(150);
}

static void masking_while_suspended(void) {
  signal(SIGUSR1, remask);
  sigset_t all = block_all(), none;
  sigemptyset(&none);
  raise(SIGUSR1);
  sigsuspend(&none);
  burn_ms(50);
  CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
  sigprocmask(SIG_SETMASK, &none, NULL);
  burn_ms(150);
}

static void *burn_on_thread(void *unused) {
  burn_ms(50);
  return unused;
}

static void taking_in_a_bare_child(void) {
  if (_Fork() == 0) {
    signal(SIGURG, count_signal);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, burn_on_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(handled == 0 && signal(SIGURG, SIG_DFL) == count_signal);
    _exit(0);
  }
  int status = -1;
  CHECK(wait(&status) > 0 && status == 0);
}

static void burn_in_handler(int number) {
  (void)number;
  burn_ms(60);
}

static size_t run_handler_on(char *stack, size_t size, void (*handler)(int)) {
  memset(stack, 1, size);
  CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, NULL) == 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
  size_t untouched = 0;
  while (stack[untouched] == 1) untouched++;
  return size - untouched;
}

/* The stack has room for a second signal's frame, but not for a sample. */
static void on_small_alternate_stack(void) {
  enum { ROOMY = 64 * 1024, MARGIN = 1280 };
  char *pages = mmap(NULL, 2 * ROOMY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages + ROOMY, ROOMY, PROT_READ | PROT_WRITE) == 0);
  burn_ms(20);
  size_t frame = run_handler_on(pages + ROOMY, ROOMY, count_signal);
  run_handler_on(pages + ROOMY, 2 * frame + MARGIN, burn_in_handler);
}

static void inspecting(void) {
  sigset_t mask, pending;
  struct sigaction action;
  burn_ms(30);
  sigprocmask(SIG_BLOCK, NULL, &mask);
  sigpending(&pending);
  sigaction(SIGURG, NULL, &action);
  printf("blocked=%d pending=%d default=%d\n", sigismember(&mask, SIGURG),
         sigismember(&pending, SIGURG), action.sa_handler == SIG_DFL);
}

FRAME static void executing(void) {
  char *arguments[] = {own_path, "inspecting", NULL};
  char *environment[] = {"PROFILING_ENABLED=false", NULL};
  pid_t child;
  CHECK(posix_spawn(&child, own_path, NULL, NULL, arguments, environment) == 0);
  CHECK(waitpid(child, NULL, 0) == child);
  /* As Python's subprocess does. The child shares the agent's memory. */
  sigset_t before;
  sigprocmask(SIG_BLOCK, NULL, &before);
  block_all();
  if ((child = vfork()) == 0) {
    signal(SIGURG, SIG_IGN); /* NOLINT(clang-analyzer-unix.Vfork) */
    sigprocmask(SIG_SETMASK, &before, NULL);
    execve(own_path, arguments, environment);
    _exit(1);
  }
  CHECK(waitpid(child, NULL, 0) == child);
  sigprocmask(SIG_SETMASK, &before, NULL);
  burn_ms(150);
  if (fork() == 0) {
    block_all();
    burn_ms(30);
    execve(own_path, arguments, environment);
  }
  CHECK(wait(NULL) > 0);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {
      {"sleeping", sleeping},
      {"waiting", waiting},
      {"profiling_itself", profiling_itself},
      {"taking_by_sigaction", taking_by_sigaction},
      {"taking_by_signal", taking_by_signal},
      {"taking_early", expect_only_own_signal},
      {"taking_unseen", taking_unseen},
      {"on_small_alternate_stack", on_small_alternate_stack},
      {"resetting", resetting},
      {"masking_in_a_handler", masking_in_a_handler},
      {"masking_while_suspended", masking_while_suspended},
      {"taking_in_a_bare_child", taking_in_a_bare_child},
      {"inspecting", inspecting},
      {"executing", executing},
      {0},
  };
  CHECK(argc == 2);
  own_path = argv[0];
  run_scenario(scenarios, argv[1]);
  return 0;
}
