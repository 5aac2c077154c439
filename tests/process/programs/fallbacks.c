/* A system that lacks what the agent would rather use. LACKS names what is missing. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

#define PLAIN __attribute__((xray_never_instrument))

PLAIN static bool lacks(const char *name) {
  for (char **variable = environ; variable && *variable; variable++) {
    if (strncmp(*variable, "LACKS=", strlen("LACKS=")) == 0) return strstr(*variable, name);
  }
  return false;
}

PLAIN static int refuse(int error) {
  errno = error;
  return -1;
}

PLAIN int close_range(unsigned first, unsigned last, int flags) {
  return lacks("close_range") ? refuse(ENOSYS) : (int)syscall(SYS_close_range, first, last, flags);
}

PLAIN int unshare(int flags) {
  return lacks("unshare") ? refuse(EPERM) : (int)syscall(SYS_unshare, flags);
}

PLAIN void *dlsym(void *restrict scope, const char *restrict name) {
  if (name[0] == '_' && lacks(name)) return NULL;
  void *(*real)(void *restrict, const char *restrict) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  /* RTLD_NEXT goes by the return address. */
  __attribute__((musttail)) return real(scope, name);
}

static _Atomic int threads_to_refuse;

/* Refuses threads other than main, as the kernel does while main is in exec. */
PLAIN int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                         void *argument) {
  if (gettid() != getpid() && threads_to_refuse > 0) {
    threads_to_refuse--;
    return EAGAIN;
  }
  __typeof__(&pthread_create) next = dlsym(RTLD_NEXT, "pthread_create");
  return next(thread, attributes, run, argument);
}

static void *outlive_main(void *main_thread) {
  CHECK(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
  work(10);
  return NULL;
}

static void use_a_pipe_and_end_without_main(void) {
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  pid_t child = fork();
  if (child != 0) {
    close(ends[1]);
    await_child(child);
    return;
  }
  /* The child's exporter starts while the pipe is open, and must not keep it so. */
  work(10);
  flush();
  close(ends[1]);
  while (read(ends[0], &(char){0}, 1) != 0) usleep(1000);

  static pthread_t main_thread, other;
  main_thread = pthread_self();
  CHECK(pthread_create(&other, NULL, outlive_main, &main_thread) == 0);
  pthread_exit(NULL);
}

static void refuse_a_childs_exporter_once(void) {
  pid_t child = fork();
  if (child == 0) {
    threads_to_refuse = 1;
    work(10);
    while (count_threads() == 2) usleep(10000);
    exit(0);
  }
  await_child(child);
}

const struct scenario scenarios[] = {
    SCENARIO(use_a_pipe_and_end_without_main),
    SCENARIO(refuse_a_childs_exporter_once),
    {0},
};
