#include "exporter/fork/gate.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/scratch.h"

enum { CLEAN = 0, HALF_DONE = 1, FORCED = 2 };

static atomic_bool inside, has_entered, may_leave;

static void *stay_inside(void *unused) {
  xa_fork_gate_enter();
  inside = true;
  has_entered = true;
  do xt_sleep_ms(50);
  while (!may_leave);
  inside = false;
  xa_fork_gate_leave();
  return unused;
}

/* What a child finds, if it is forked while another thread is inside. */
static int childs_view(void) {
  xa_fork_gate_install();
  pthread_t thread;
  cr_assert_eq(pthread_create(&thread, NULL, stay_inside, NULL), 0);
  pthread_detach(thread);
  xt_wait_until(has_entered);
  pid_t child = fork();
  if (child == 0) {
    xa_fork_gate_enter();
    _exit((inside ? HALF_DONE : CLEAN) | (xa_fork_gate_was_forced() ? FORCED : CLEAN));
  }
  int status;
  cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

Test(gate, fork_waits_for_the_thread_inside) {
  may_leave = true;
  cr_expect_eq(childs_view(), CLEAN);
}

Test(gate, but_not_for_ever) {
  cr_expect_eq(childs_view(), HALF_DONE | FORCED);
  cr_expect(!xa_fork_gate_was_forced());
}
