/* An instrumented handler interrupts instrumented code 10,000 times a second. */
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>

#include "tests/support/programs/stage.h"

enum { SIGNAL_STACK = 64 * 1024 };

static volatile long signals, wanted_signals;
static volatile bool jumps;
static sigjmp_buf landing;

static void in_handler(void) {
  BODY();
}

static void handler(int signal) {
  (void)signal;
  in_handler();
  signals++;
  if (jumps && signals <= wanted_signals) siglongjmp(landing, 1);
}

static void leaf(void) {
  BODY();
}

static void work(void) {
  leaf();
}

static void afterwards(void) {
  in_handler();
}

static UNSEEN void set_timer(long microseconds) {
  struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static void storm(void) {
  static volatile int64_t rounds;
  wanted_signals = times();
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  CHECK(sigaction(SIGALRM, &action, NULL) == 0);
  if (sigsetjmp(landing, 1) == 0) set_timer(100);
  for (; signals <= wanted_signals; rounds++) work();
  set_timer(0);
  signal(SIGALRM, SIG_IGN);
  report("rounds", rounds);
  report("signals", signals);
}

static UNSEEN void storm_on(void *stack) {
  CHECK(!stack || sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = SIGNAL_STACK}, NULL) == 0);
  jumps = getenv("JUMP") != NULL;
  storm();
  afterwards();
  CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
}

static void same_stack(void) {
  storm_on(NULL);
}

static void separate_stack(void) {
  static char stack[SIGNAL_STACK];
  storm_on(stack);
}

/* It lies above the calls that it interrupts. */
static void stack_within_the_stack(void) {
  char stack[SIGNAL_STACK];
  storm_on(stack);
}

SCENES(SCENE(same_stack), SCENE(separate_stack), SCENE(stack_within_the_stack))
