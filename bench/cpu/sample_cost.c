/* What one CPU sample costs: sends this thread the timer's signal many times, from a deep stack. */
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES = 50000, DEPTH = 16 };

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline, disable_tail_calls)) static double seconds_a_sample(int depth) {
  if (depth > 0) return seconds_a_sample(depth - 1);
  siginfo_t info = {.si_signo = SIGURG, .si_code = SI_TIMER};
  pid_t self = getpid();
  double start = cpu_seconds();
  for (int i = 0; i < SAMPLES; i++) syscall(SYS_rt_tgsigqueueinfo, self, self, SIGURG, &info);
  return (cpu_seconds() - start) / SAMPLES;
}

int main(void) {
  volatile int depth = DEPTH;
  printf("sample_ns=%.0f samples=%d\n", seconds_a_sample(depth) * 1e9, SAMPLES);
  return 0;
}
