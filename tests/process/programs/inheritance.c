/* Prints what it has inherited across exec. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

int main(void) {
  for (int file = 0; file < 1024; file++) {
    if (fcntl(file, F_GETFD) >= 0) printf("descriptor %d\n", file);
  }
  sigset_t blocked, pending;
  sigprocmask(SIG_SETMASK, NULL, &blocked);
  sigpending(&pending);
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    if (sigismember(&blocked, number) == 1) printf("blocked %d\n", number);
    if (sigismember(&pending, number) == 1) printf("pending %d\n", number);
    if (action.sa_handler == SIG_IGN) printf("ignored %d\n", number);
  }
  for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++) {
    struct itimerval timer = {0};
    getitimer(which, &timer);
    if (timerisset(&timer.it_value)) printf("timer %d\n", which);
  }
  puts("inspected");
  return 0;
}
