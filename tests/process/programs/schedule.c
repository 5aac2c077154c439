#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/process/programs/scenario.h"

static void report_threads(void) {
  work(10);
  printf("threads: %d\n", count_threads());
}

static void work_once_the_agent_runs(void) {
  while (xray_agent_flush() != 0) usleep(1000);
  work(10);
}

/* The delay is to last until the program has made its first steps. */
static void allocate_through_the_delay(void) {
  work(1000);
  while (count_threads() == 1) {
    void *volatile block = malloc(1000);
    free(block);
    usleep(1000);
  }
  work_once_the_agent_runs();
}

static void *do_nothing(void *unused) {
  return unused;
}

static void create_a_thread_and_wait(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
  await_line();
}

static void sleep_through_the_delay(void) {
  usleep(700000);
}

static long count_sleeps_of_other_threads(void) {
  long total = 0;
  DIR *threads = opendir("/proc/self/task");
  CHECK(threads);
  for (struct dirent *entry; (entry = readdir(threads));) {
    if (entry->d_name[0] == '.' || atoi(entry->d_name) == getpid()) continue;
    char line[512];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", entry->d_name);
    FILE *status = fopen(line, "r");
    for (long sleeps; status && fgets(line, sizeof line, status);) {
      if (sscanf(line, "voluntary_ctxt_switches: %ld", &sleeps) == 1) total += sleeps;
    }
    if (status) fclose(status);
  }
  closedir(threads);
  return total;
}

/* Ends once a second and a half has passed with no more than two wake-ups. */
static void idle_until_quiet(void) {
  for (long before = -100, now; (now = count_sleeps_of_other_threads()) - before > 2;
       before = now) {
    usleep(1500000);
  }
}

/* Blocked after the agent's threads started. One of theirs that took it would end the process. */
static void wait_for_signals(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGTERM);
  CHECK(pthread_sigmask(SIG_BLOCK, &wanted, NULL) == 0);
  for (int i = 0; i < 5; i++) {
    CHECK(kill(getpid(), SIGTERM) == 0);
    flush();
    CHECK(sigwaitinfo(&wanted, NULL) == SIGTERM);
  }
}

const struct scenario scenarios[] = {
    SCENARIO(report_threads),
    SCENARIO(allocate_through_the_delay),
    SCENARIO(create_a_thread_and_wait),
    SCENARIO(sleep_through_the_delay),
    SCENARIO(idle_until_quiet),
    SCENARIO(wait_for_signals),
    SCENARIO(await_line),
    {0},
};
