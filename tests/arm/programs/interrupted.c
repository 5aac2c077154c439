/* Calls one function from a loop and from a signal handler at once, for half a second of CPU time.
 *
 *   interrupted timed | counted */
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <xray_agent.h>

#include "tests/arm/programs/sleds.h"

static volatile long calls_by_handler;

SUBJECT static void subject(void) {
  __asm__ volatile("");
}

BYSTANDER static void on_alarm(int signal) {
  (void)signal;
  subject();
  calls_by_handler++;
}

BYSTANDER static long call_many(void) {
  long calls = 0;
  for (; calls < 1000; calls++) subject();
  return calls;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  long calls = 0;
  while (strcmp(argv[1], "counted") == 0 && !is_counted(subject)) calls += call_many();
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 1000}, {.tv_usec = 1000}}, NULL);
  for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;) calls += call_many();
  signal(SIGALRM, SIG_IGN);
  CHECK(xray_agent_flush() == 0); /* One step at a time, the 2 s that exit waits are too few. */
  printf("calls=%ld\nsignals=%ld\n", calls + calls_by_handler, calls_by_handler);
  return 0;
}
