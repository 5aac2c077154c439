#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "tests/process/programs/scenario.h"

enum { TICKS = 2000, STEPS = 20000 };

static volatile sig_atomic_t ticks;

__attribute__((noinline)) static void tick(void) {
  ticks++;
}

static void on_alarm(int signal) {
  (void)signal;
  if (ticks < TICKS) tick();
}

__attribute__((noinline)) static void idle(void) {
  void *volatile block = malloc(10);
  free(block);
}

static void work_at_10_khz(int flags) {
  static char alternate[64 * 1024];
  CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
  struct sigaction action = {.sa_handler = on_alarm, .sa_flags = flags};
  CHECK(sigaction(SIGALRM, &action, NULL) == 0);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
  work(STEPS);
  while (ticks < TICKS) idle();
  flush();
}

static void on_its_own_stack(void) {
  work_at_10_khz(0);
}

static void on_an_alternate_stack(void) {
  work_at_10_khz(SA_ONSTACK);
}

const struct scenario scenarios[] = {
    SCENARIO(on_its_own_stack),
    SCENARIO(on_an_alternate_stack),
    {0},
};
