#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/process/programs/scenario.h"

static void return_among_busy_threads(void) {
  start_busy_thread();
  start_busy_thread();
  work(10);
  usleep(20000);
}

static void last_words(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, NULL, &blocked);
  char name[16];
  pthread_getname_np(pthread_self(), name, sizeof name);
  printf("exiting on %s, with SIGTERM %s\n", name,
         sigismember(&blocked, SIGTERM) ? "blocked" : "open");
  work(5);
}

static void work_in_an_exit_handler(void) {
  atexit(last_words);
  work(10);
  flush();
}

static void *outlive_main(void *main_thread) {
  CHECK(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
  work(10);
  flush();
  work(10);
  puts("still in the buffer");
  return NULL;
}

static void main_calls_pthread_exit(void) {
  static pthread_t main_thread, other;
  main_thread = pthread_self();
  atexit(last_words);
  CHECK(pthread_create(&other, NULL, outlive_main, &main_thread) == 0);
  pthread_exit(NULL);
}

static void *work_and_exit(void *unused) {
  (void)unused;
  work(10);
  exit(7);
}

static void have_a_thread_exit(void) {
  start_busy_thread();
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work_and_exit, NULL) == 0);
  pthread_join(thread, NULL);
}

static void exit_from_a_thread(void) {
  flush(); /* Under QEMU, loading libcurl could use up the time that exit waits. */
  have_a_thread_exit();
}

static void exit_at_once(int signal) {
  exit(signal);
}

/* The signal often lands inside malloc, or inside the agent. */
static void exit_from_a_signal_handler(void) {
  signal(SIGALRM, exit_at_once);
  ualarm(30000, 0);
  for (;;) work(1);
}

/* OpenSSL registers its clean-up, which is thus newer than the agent's exit handler. */
static void use_openssl(void) {
  int (*initialize)(uint64_t, const void *) =
      dlsym(dlopen("libssl.so.3", RTLD_NOW), "OPENSSL_init_ssl");
  CHECK(initialize && initialize(0, NULL) == 1);
}

static void return_after_using_openssl(void) {
  use_openssl();
  work(10);
}

static void exit_from_a_thread_after_using_openssl(void) {
  use_openssl();
  have_a_thread_exit();
}

/* Stands in for a name server that never answers. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **result) {
  (void)name, (void)service, (void)hints, (void)result;
  for (;;) pause();
}

static void announce_the_end(void) {
  work(10);
  say("ending");
}

const struct scenario scenarios[] = {
    SCENARIO(return_among_busy_threads),
    SCENARIO(work_in_an_exit_handler),
    SCENARIO(main_calls_pthread_exit),
    SCENARIO(exit_from_a_thread),
    SCENARIO(exit_from_a_signal_handler),
    SCENARIO(return_after_using_openssl),
    SCENARIO(exit_from_a_thread_after_using_openssl),
    SCENARIO(announce_the_end),
    {0},
};
