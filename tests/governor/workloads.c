/* Work for the governor. A scene goes on until the test has seen what it waits for and sends
 * SIGUSR1, and then reports how many calls it made. */
#include <signal.h>
#include <stdatomic.h>
#include <threads.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/support/programs/stage.h"

enum { BURST = 20000, THREADS = 8 };

static atomic_int phase;
static _Atomic int64_t hot_calls, requests;

static UNSEEN void next_phase(int signal) {
  (void)signal;
  phase++;
}

static UNSEEN __attribute__((constructor)) void listen_to_the_test(void) {
  signal(SIGUSR1, next_phase);
}

static void hot(void) {
  BODY();
}

static UNSEEN void call_hot(int count) {
  for (int i = 0; i < count; i++) hot();
  hot_calls += count;
}

static UNSEEN void heat_during(int wanted_phase) {
  while (phase == wanted_phase) {
    call_hot(BURST);
    sleep_ms(1);
  }
}

static void request(void) {
  call_hot(BURST);
  requests++;
}

static void *serve(void *unused) {
  CHECK(pthread_setname_np(pthread_self(), "server") == 0);
  CHECK(xray_agent_set_label("endpoint", "/a") == 0);
  while (phase == 0) {
    request();
    sleep_ms(THREADS);
  }
  return unused;
}

static void service(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = spawn(serve, NULL);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  report("hot_calls", hot_calls);
  report("requests", requests);
}

static void cooling(void) {
  heat_during(0);
  for (; phase == 1; sleep_ms(5)) call_hot(1);
  heat_during(2);
  report("hot_calls", hot_calls);
}

static void idling(void) {
  call_hot(50 * BURST);
  sleep_ms(100);
  puts("idle");
  fflush(stdout);
  for (;;) pause();
}

static UNSEEN void *unseen_thread(void *unused) {
  call_hot(BURST);
  return unused;
}

static UNSEEN int unseen_c11_thread(void *unused) {
  unseen_thread(unused);
  return 0;
}

static atomic_int finished;

static UNSEEN void *unseen_lingerer(void *unused) {
  unseen_thread(unused);
  finished++;
  for (;;) pause();
}

static void counted_only(void) {
  heat_during(0);
  for (int i = 0; i < 20; i++) {
    join(spawn(unseen_thread, NULL));
    thrd_t thread;
    CHECK(thrd_create(&thread, unseen_c11_thread, NULL) == thrd_success);
    CHECK(thrd_join(thread, NULL) == thrd_success);
  }
  spawn(unseen_lingerer, NULL);
  WAIT_UNTIL(finished == 1);
  report("hot_calls", hot_calls);
}

static UNSEEN void on_timer(union sigval unused) {
  (void)unused;
  call_hot(1000);
  finished++;
}

/* glibc starts these threads without pthread_create. */
static UNSEEN timer_t make_timer(void) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  return timer;
}

static UNSEEN void fire(timer_t timer) {
  for (int i = 0; i < 20; i++) {
    int before = finished;
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    WAIT_UNTIL(finished > before);
  }
}

static void timer_first(void) {
  timer_t timer = make_timer();
  heat_during(0);
  fire(timer);
  report("hot_calls", hot_calls);
}

static void timer_later(void) {
  heat_during(0);
  timer_t timer = make_timer();
  fire(timer);
  heat_during(1);
  CHECK(xray_agent_flush() == 0);
  report("early_calls", atomic_exchange(&hot_calls, 0));
  fire(timer);
  report("hot_calls", hot_calls);
}

static atomic_bool is_waiting, is_released;

static void hot_or_waiting(bool waits) {
  if (!waits) return;
  is_waiting = true;
  WAIT_UNTIL(is_released);
}

static void callee(void) {
  BODY();
}

static UNSEEN void from_below(void) {
  volatile char padding[256];
  padding[0] = 0;
  callee();
  (void)padding[0];
}

static void *waiter(void *unused) {
  int64_t start = now_ns();
  hot_or_waiting(true);
  int64_t returned = now_ns();
  for (int i = 0; i < 3; i++) {
    sleep_ms(40);
    CHECK(xray_agent_flush() == 0);
  }
  from_below();
  report("waited", returned - start);
  report("own_time", now_ns() - returned);
  return unused;
}

/* A function is demoted while another thread is inside it. */
static void demoted_in_mid_call(void) {
  pthread_t thread = spawn(waiter, NULL);
  WAIT_UNTIL(is_waiting);
  for (; phase == 0; sleep_ms(1)) {
    for (int i = 0; i < BURST; i++) hot_or_waiting(false);
  }
  is_released = true;
  join(thread);
}

static void pinned_hot(void) {
  BODY();
}

static void ignored(void) {
  callee();
}

static void globs(void) {
  int64_t rounds = 0;
  for (; phase == 0; rounds++, sleep_ms(1)) {
    call_hot(BURST);
    for (int i = 0; i < 1000; i++) pinned_hot();
    ignored();
  }
  report("rounds", rounds);
}

/* 300 functions, crowd_100 to crowd_399. */
#define TEN(each, n)                                                                      \
  each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) \
      each(n##8) each(n##9)
/* clang-format off */
#define HUNDRED(each, n)                                                          \
  TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4) \
  TEN(each, n##5) TEN(each, n##6) TEN(each, n##7) TEN(each, n##8) TEN(each, n##9)
/* clang-format on */
#define CROWD(each) HUNDRED(each, 1) HUNDRED(each, 2) HUNDRED(each, 3)
#define DEFINE(n)               \
  static void crowd_##n(void) { \
    BODY();                     \
  }
#define LIST(n) crowd_##n,

CROWD(DEFINE)
static void (*const crowd[])(void) = {CROWD(LIST)};

static UNSEEN void call_crowd(int first, int count, long rounds) {
  for (; rounds > 0; rounds--) {
    for (int i = first; i < first + count; i++) crowd[i]();
  }
}

/* Only x86-64 has inline counters: elsewhere, a fixed time stands for the wait. */
static UNSEEN bool have_inline_counters(int first, int count, int wanted, int64_t since) {
#ifdef __x86_64__
  (void)since;
  const unsigned char fs_prefix = 0x64;
  for (int i = first; i < first + count; i++)
    wanted -= *(volatile unsigned char *)crowd[i] == fs_prefix;
  return wanted <= 0;
#else
  (void)first, (void)count, (void)wanted;
  return now_ns() - since > 500 * MILLISECOND;
#endif
}

/* Each half of the crowd in turn takes the slots, and has more functions than there are. */
static void crowded(void) {
  for (int half = 0; half < 2; half++) {
    int64_t rounds = 0;
    for (int64_t since = now_ns(); !have_inline_counters(150 * half, 150, 128, since);) {
      call_crowd(150 * half, 150, 2000);
      rounds += 2000;
      sleep_ms(1);
    }
    call_crowd(0, 300, 10);
    report(half ? "second_rounds" : "first_rounds", rounds + 20);
  }
}

static __attribute__((xray_always_instrument)) void favoured(void) {
  BODY();
}

/* The load grows until it passes the budget. The two hottest functions are as hot as each other. */
static void rising(void) {
  for (long turn = 0; phase == 0; turn++, sleep_ms(4)) {
    for (long rounds = 1 + turn / 10; rounds > 0; rounds--) {
      call_crowd(0, 300, 1);
      for (int i = 0; i < 4; i++) favoured();
      call_hot(4);
    }
  }
}

SCENES(SCENE(service), SCENE(cooling), SCENE(idling), SCENE(counted_only), SCENE(timer_first),
       SCENE(timer_later), SCENE(demoted_in_mid_call), SCENE(globs), SCENE(crowded), SCENE(rising))
