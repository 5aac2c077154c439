/* Spends CPU time in known places, then prints what the process used after main began. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/cpu/burn.h"

static void run_thread(void *(*run)(void *)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
  pthread_join(thread, NULL);
}

FRAME static void heavy(void) {
  burn_ms(300);
}

FRAME static void *light(void *unused) {
  pthread_setname_np(pthread_self(), "helper");
  burn_ms(150);
  return unused;
}

static void shares(void) {
  heavy();
  run_thread(light);
  usleep(100000);
}

FRAME static void *masked(void *unused) {
  pthread_setname_np(pthread_self(), "masked");
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  burn_ms(200);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  burn_ms(150);
  return unused;
}

static void blocking(void) {
  run_thread(masked);
}

static void *brief(void *unused) {
  burn_us(1000);
  return unused;
}

static void short_threads(void) {
  for (int i = 0; i < 300; i++) run_thread(brief);
}

static void without_timers(void) {
  CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0}) == 0);
  run_thread(light);
}

FRAME static void labelled(void) {
  xray_agent_set_label("endpoint", "/cart");
  xray_agent_set_span(77, 11);
  burn_ms(150);
  xray_agent_clear_labels();
  xray_agent_set_span(0, 0);
  burn_ms(150);
}

static void pausing(void) {
  xray_agent_pause();
  heavy();
  xray_agent_resume();
  light(NULL);
}

static void *fork_a_worker(void *unused) {
  heavy();
  pid_t child = fork();
  if (child == 0) {
    light(NULL);
    exit(0);
  }
  CHECK(waitpid(child, NULL, 0) == child);
  printf("child=%d\n", child);
  return unused;
}

/* QEMU 7.2 lets a child start threads only if the newest thread forked it. */
static void forking(void) {
  run_thread(fork_a_worker);
}

static volatile unsigned sink;

FRAME static void tiny(void) {
  sink++;
}

FRAME static void middle(void) {
  for (int i = 0; i < 4; i++) tiny();
}

/* Nearly all of this time is spent in sleds, stubs and the agent. */
FRAME static void calling(void) {
  int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 500000000;
  while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int i = 0; i < 50000; i++) middle();
  }
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {
      {"shares", shares},
      {"blocking", blocking},
      {"short_threads", short_threads},
      {"labelled", labelled},
      {"pausing", pausing},
      {"forking", forking},
      {"calling", calling},
      {"without_timers", without_timers},
      {0},
  };
  CHECK(argc == 2);
  int64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  run_scenario(scenarios, argv[1]);
  int64_t end = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  printf("since_main=%" PRId64 "\nsince_exec=%" PRId64 "\n", end - start, end);
  return 0;
}
