/* For programs whose calls are checked. Nothing here has sleds. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "tests/support/programs/scene.h"

#define UNSEEN __attribute__((xray_never_instrument))

/* Keeps a function from being optimised away, with its calls. */
#define BODY() __asm__ volatile("" ::: "memory")

#define MILLISECOND INT64_C(1000000)

static inline UNSEEN int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * (1000 * MILLISECOND) + now.tv_nsec;
}

static inline UNSEEN void sleep_ms(long milliseconds) {
  struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
  while (nanosleep(&left, &left) != 0) CHECK(errno == EINTR);
}

/* How often to repeat the scene's work, as the test says. */
static inline UNSEEN long times(void) {
  const char *text = getenv("TIMES");
  CHECK(text);
  return strtol(text, NULL, 10);
}

/* Tells the test a number that only the program knows. */
static inline UNSEEN void report(const char *key, int64_t value) {
  printf("%s=%lld\n", key, (long long)value);
  fflush(stdout);
}

static inline UNSEEN pthread_t spawn(void *(*routine)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
  return thread;
}

static inline UNSEEN void *join(pthread_t thread) {
  void *result;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

#define WAIT_UNTIL(condition) \
  while (!(condition)) sleep_ms(1)
